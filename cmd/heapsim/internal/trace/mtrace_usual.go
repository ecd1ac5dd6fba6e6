package trace

import "bytes"

// This file is only for speed. A line that it does not take is left to parseCall.

// parseUsual goes on through the next lines, as long as they are calls of known
// callers, exactly as glibc writes them. That is nearly every line.
func (p *mtraceParser) parseUsual() {
	const start = len("@ ")
	text, at := p.lines.unread, 0
	for range min(batchCalls-len(p.queue), p.options.MaxLines-p.line) {
		line := text[at:]
		if len(line) < start || string(line[:start]) != "@ " {
			break
		}
		end := bytes.IndexByte(line, ']') + 1
		if end == 0 || end+len(operands{}) > min(len(line), p.options.MaxLine) {
			break
		}
		stack := *p.callers.recentFor(line[start:end])
		if stack == 0 || p.callers.list[stack].text != string(line[start:end]) {
			break
		}
		sign, address, size, length := (*operands)(line[end:]).parse()
		if length == 0 || (sign == '>') != (p.movingLine != 0) {
			break
		}
		at += end + length
		p.line++
		p.add(sign, address, size, stack)
	}
	p.lines.unread = text[at:]
}

// operands is what follows the caller, with room to spare. Its fixed size saves
// most checks of bounds.
type operands [64]byte

// parse reads the rest of a line, such as " + 0x1000 0x20\n". For anything else the
// length is 0.
func (text *operands) parse() (sign byte, address, size uint64, length int) {
	if text[0] != ' ' || string(text[2:5]) != " 0x" {
		return 0, 0, 0, 0
	}
	address, digits := scanHex(text[5:])
	sign, length = text[1], 5+digits
	if (sign == '+' || sign == '>') && digits > 0 && string(text[length:length+3]) == " 0x" {
		size, digits = scanHex(text[length+3:])
		length += 3 + digits
	} else if sign != '-' && sign != '<' {
		return 0, 0, 0, 0
	}
	if digits == 0 || text[length] != '\n' {
		return 0, 0, 0, 0
	}
	return sign, address, size, length + 1
}
