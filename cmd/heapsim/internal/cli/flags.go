package cli

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// addSettingFlags gives a command a flag for each of the machine's settings,
// or just for those named. The flags that are used end up in chosen.
func addSettingFlags(cmd *cobra.Command, chosen *[]machine.Choice, only ...string) {
	cmd.Flags().SortFlags = false
	for _, setting := range machine.Table {
		if len(only) == 0 || slices.Contains(only, setting.Name) {
			value := textFlag{cmp.Or(setting.Argument, "bool"), "", func(text string) error {
				*chosen = append(*chosen, machine.Choice{Name: setting.Name, Value: text})
				return setting.Validate(text)
			}}
			flag := cmd.Flags().VarPF(value, setting.Name, "", setting.Help)
			if setting.Argument == "" {
				flag.NoOptDefVal = "true"
			}
		}
	}
}

// textFlag is a flag that a function reads.
type textFlag struct {
	argument, initial string // as help shows them
	set               func(text string) error
}

func (f textFlag) Type() string          { return f.argument }
func (f textFlag) String() string        { return f.initial }
func (f textFlag) Set(text string) error { return f.set(text) }

// sizeFlag is a flag that takes 4096, 0x1000 or 64KiB.
func sizeFlag(size *uint64) textFlag {
	return textFlag{"SIZE", strings.ReplaceAll(humanize.IBytes(*size), " ", ""), func(text string) (err error) {
		*size, err = machine.ParseSize(text)
		return err
	}}
}

// addLimitFlags gives a command the flags that bound a script.
func addLimitFlags(cmd *cobra.Command, limits *script.Limits) {
	*limits = script.DefaultLimits
	flags := cmd.Flags()
	flags.Uint64Var(&limits.Steps, "max-steps", limits.Steps, "end a script after `N` steps")
	flags.Uint64Var(&limits.Depth, "max-depth", limits.Depth, "end a script whose calls nest `N` deep")
	flags.Var(sizeFlag(&limits.Memory), "max-memory", "end a script whose values take this much")
	flags.DurationVar(&limits.Time, "max-time", limits.Time, "end a script after this `TIME`, such as 90s or 5m")
	flags.Var(sizeFlag(&limits.Size), "max-script", "refuse a script larger than this")
}

// addExplainFlag gives a command --explain and --explain=2.
func addExplainFlag(cmd *cobra.Command, level *int) {
	value := textFlag{"LEVEL", strconv.Itoa(*level), func(text string) error {
		if *level = slices.Index([]string{"0", "1", "2"}, text); *level < 0 {
			return errors.New("the level is 0, 1 or 2")
		}
		return nil
	}}
	cmd.Flags().VarPF(value, "explain", "", "narrate each call; at 2, each word written too").NoOptDefVal = "1"
}
