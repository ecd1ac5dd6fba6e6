package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"hash/crc32"
	"os"
	"path/filepath"
)

var debugRoot = "/usr/lib/debug"

// findDebugFile looks where gdb does for the debug information that was split
// from an object: under its build ID, and under the name in its debug link. It
// takes no file that belongs to another build.
func (o *object) findDebugFile() *elf.File {
	var candidates []string
	id := buildID(o.file)
	if len(id) > 2 {
		candidates = append(candidates, filepath.Join(debugRoot, ".build-id", id[:2], id[2:]+".debug"))
	}
	name, checksum := debugLink(o.file)
	if folder, err := filepath.Abs(filepath.Dir(o.path)); name != "" && err == nil {
		candidates = append(candidates, filepath.Join(folder, name), filepath.Join(folder, ".debug", name), filepath.Join(debugRoot, folder, name))
	}
	for _, candidate := range candidates {
		file, err := OpenELF(candidate)
		if err != nil {
			continue
		}
		if file.Section(".debug_info") != nil && buildID(file) == id && (id != "" || hasChecksum(candidate, checksum)) {
			return file
		}
		_ = file.Close() // it was only read
	}
	return nil
}

func contentOf(file *elf.File, section string) (content []byte) {
	if s := file.Section(section); s != nil {
		content, _ = s.Data()
	}
	return content
}

// buildID returns the ID in hexadecimal, or "".
func buildID(file *elf.File) string {
	const header = 16 // two lengths, a type and "GNU"
	note := contentOf(file, ".note.gnu.build-id")
	return hex.EncodeToString(note[min(header, len(note)):])
}

// debugLink returns the name and the CRC of an object's debug file, if it has one.
func debugLink(file *elf.File) (name string, checksum uint32) {
	text, rest, _ := bytes.Cut(contentOf(file, ".gnu_debuglink"), []byte{0})
	if len(rest) < crc32.Size {
		return "", 0
	}
	return string(text), file.ByteOrder.Uint32(rest[len(rest)-crc32.Size:])
}

func hasChecksum(name string, checksum uint32) bool {
	content, err := os.ReadFile(name)
	return err == nil && crc32.ChecksumIEEE(content) == checksum
}
