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
			flag := cmd.Flags().VarPF(&settingFlag{setting, chosen}, setting.Name, "", setting.Help)
			if setting.Argument == "" {
				flag.NoOptDefVal = "true"
			}
		}
	}
}

type settingFlag struct {
	machine.Setting
	chosen *[]machine.Choice
}

func (f *settingFlag) String() string { return "" }
func (f *settingFlag) Type() string   { return cmp.Or(f.Argument, "bool") }

func (f *settingFlag) Set(value string) error {
	*f.chosen = append(*f.chosen, machine.Choice{Name: f.Name, Value: value})
	return f.Validate(value)
}

// sizeFlag is a flag that takes 4096, 0x1000 or 64KiB.
type sizeFlag struct{ value *uint64 }

func (f sizeFlag) String() string { return strings.ReplaceAll(humanize.IBytes(*f.value), " ", "") }
func (f sizeFlag) Type() string   { return "SIZE" }

func (f sizeFlag) Set(text string) (err error) {
	*f.value, err = machine.ParseSize(text)
	return err
}

// addLimitFlags gives a command the flags that bound a script.
func addLimitFlags(cmd *cobra.Command, limits *script.Limits) {
	*limits = script.DefaultLimits
	flags := cmd.Flags()
	flags.Uint64Var(&limits.Steps, "max-steps", limits.Steps, "end a script after `N` steps")
	flags.Uint64Var(&limits.Depth, "max-depth", limits.Depth, "end a script whose calls nest `N` deep")
	flags.Var(sizeFlag{&limits.Memory}, "max-memory", "end a script whose values take this much")
	flags.DurationVar(&limits.Time, "max-time", limits.Time, "end a script after this `TIME`, such as 90s or 5m")
	flags.Var(sizeFlag{&limits.Size}, "max-script", "refuse a script larger than this")
}

// addExplainFlag gives a command --explain and --explain=2.
func addExplainFlag(cmd *cobra.Command, level *int) {
	cmd.Flags().VarPF(explainFlag{level}, "explain", "", "narrate each call; at 2, each word written too").NoOptDefVal = "1"
}

type explainFlag struct{ level *int }

func (f explainFlag) String() string { return strconv.Itoa(*f.level) }
func (f explainFlag) Type() string   { return "LEVEL" }

func (f explainFlag) Set(text string) error {
	level := slices.Index([]string{"0", "1", "2"}, text)
	if level < 0 {
		return errors.New("the level is 0, 1 or 2")
	}
	*f.level = level
	return nil
}
