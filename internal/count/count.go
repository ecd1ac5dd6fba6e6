// Package count writes counts for people, alike in the tracker and the command.
package count

import (
	"math/big"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Comma returns a count with commas between its thousands.
func Comma[N int | uint64](n N) string {
	if n < 1000 {
		return strconv.Itoa(int(n))
	}
	return humanize.BigComma(new(big.Int).SetUint64(uint64(n)))
}

// Of returns a phrase such as "1 byte" or "4,096 addresses".
func Of[N int | uint64](n N, noun string) string {
	return Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
