package script

import (
	"strings"
	"unicode"

	"go.starlark.net/starlark"
)

// cost estimates the bytes that a call of a builtin or a method takes. Its args
// end with the values of the keywords.
type cost func(in *Interpreter, receiver starlark.Value, args starlark.Tuple) float64

var builtinCosts = map[string]cost{
	"list": perItem(itemSize), "tuple": perItem(itemSize), "reversed": perItem(itemSize), "sorted": perItem(2 * itemSize),
	"enumerate": perItem(5 * itemSize), "zip": zipCost, "set": perKey, "dict": perKey, "dir": copyCost, "bytes": bytesCost,
	"min": perItem(0), "max": perItem(0), "all": perItem(0),
	"str": textCost, "repr": textCost, "print": printCost, "fail": printCost, "int": intCost, "float": copyCost,
}

var methodCosts = map[string]cost{
	"extend": perItem(2 * itemSize), "update": perKey, "items": copyCost, "keys": copyCost, "values": copyCost,
	"union": setCost, "difference": setCost, "intersection": setCost, "symmetric_difference": setCost,
	"issubset": perKey, "issuperset": perKey,
	"get": keyCost, "pop": keyCost, "setdefault": keyCost, "add": keyCost, "discard": keyCost, "remove": keyCost,
	"upper": copyCost, "lower": copyCost, "title": copyCost, "capitalize": copyCost,
	"split": splitCost, "rsplit": splitCost, "splitlines": splitCost,
	"join": joinCost, "replace": replaceCost, "format": formatCost,
}

// perItem is the cost of going through the arguments, and keeping size bytes for each item.
func perItem(size float64) cost {
	return func(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
		count := countItems(args...)
		if count*size <= float64(in.config.Limits.Memory) { // else memory is the limit to name
			in.chargeAhead(count)
		}
		return count * size
	}
}

func perKey(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	for _, argument := range args {
		if is[*starlark.List](argument) || is[starlark.Tuple](argument) {
			for key := range starlark.Elements(argument.(starlark.Iterable)) {
				_, _ = in.checkKey(key) // a failure has cancelled the script
			}
		}
	}
	return perItem(entrySize)(in, nil, args)
}

func keyCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	if len(args) > 0 {
		_, _ = in.checkKey(args[0]) // a failure has cancelled the script
	}
	return 0
}

func copyCost(_ *Interpreter, receiver starlark.Value, args starlark.Tuple) float64 {
	size := sizeOf(receiver)
	for _, argument := range args {
		size += sizeOf(argument)
	}
	return size
}

func setCost(in *Interpreter, set starlark.Value, args starlark.Tuple) float64 {
	return sizeOf(set) + perKey(in, nil, args)
}

func bytesCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	return copyCost(in, nil, args) + perItem(1)(in, nil, args)
}

// zipCost goes by the shortest argument, as zip does.
func zipCost(_ *Interpreter, _ starlark.Value, args starlark.Tuple) (size float64) {
	for i, argument := range args {
		if rows := countItems(argument) * float64(len(args)+3) * itemSize; i == 0 || rows < size {
			size = rows
		}
	}
	return size
}

func textCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	return in.textSize(false, args...)
}

// printCost allows for a separator between each two arguments.
func printCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	if len(args) <= 16 {
		return textCost(in, nil, args)
	}
	return textCost(in, nil, args) + float64(len(args))*sizeOf(args[len(args)-1])
}

func intCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	size := copyCost(in, nil, args)
	in.chargeAhead(longArithmeticCost(size, size))
	return size
}

// splitCost counts the separators. Without one, white space separates.
func splitCost(_ *Interpreter, text starlark.Value, args starlark.Tuple) float64 {
	parts := 0
	if len(args) > 0 && is[starlark.String](args[0]) {
		parts = strings.Count(asText(text), asText(args[0]))
	} else {
		for _, r := range asText(text) {
			if unicode.IsSpace(r) {
				parts++
			}
		}
	}
	return float64(parts) * 3 * itemSize
}

func joinCost(_ *Interpreter, separator starlark.Value, args starlark.Tuple) (size float64) {
	if len(args) == 1 && is[starlark.Iterable](args[0]) {
		for part := range starlark.Elements(args[0].(starlark.Iterable)) {
			if !is[starlark.String](part) {
				break
			}
			size += sizeOf(separator) + sizeOf(part)
		}
	}
	return 2 * size
}

func replaceCost(_ *Interpreter, text starlark.Value, args starlark.Tuple) float64 {
	if len(args) < 2 || !is[starlark.String](args[0]) {
		return 0
	}
	count := float64(strings.Count(asText(text), asText(args[0])))
	if most, ok := starlark.AsFloat(args[len(args)-1]); ok && most >= 0 {
		count = min(count, most)
	}
	return sizeOf(text) + count*sizeOf(args[1])
}

// formatCost supposes that every field names the longest argument.
func formatCost(in *Interpreter, format starlark.Value, args starlark.Tuple) float64 {
	var longest float64
	for _, argument := range args {
		longest = max(longest, in.textSize(false, argument))
	}
	return sizeOf(format) + float64(strings.Count(asText(format), "{"))*longest
}
