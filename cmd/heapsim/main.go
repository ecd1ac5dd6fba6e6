// Heapsim simulates a dlmalloc heap, address for address. It runs scripts and
// recorded traces on it, finds their mistakes, and explains each decision.
//
// "heapsim help" lists the commands, and the docs folder has the manual.
package main

import (
	"os"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
