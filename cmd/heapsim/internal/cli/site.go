package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/site"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

func (a *app) siteCommand() *cobra.Command {
	var dir string
	var page playground.Page
	cmd := &cobra.Command{
		Use:   "site -o DIR",
		Short: "Write the lessons and the editor as files for any web host",
		Long: `Write the page of "heapsim serve" as three static files. Scripts run in the
visitor's browser, so a class needs to install nothing.

This builds WebAssembly, so it needs Go and a clone of heapsim. Run it inside
the clone, unless this program was built from one that is still in its place.

Heap flags are what the editor's settings start as.`,
		Example: `  heapsim site -o public
  python3 -m http.server -d public    # to try it`,
		Args: cobra.NoArgs,
		RunE: a.interruptible(func(ctx context.Context, _ []string) error {
			if dir == "" {
				return errors.New("heapsim site needs a folder, as in -o public")
			} else if err := page.Check(); err != nil {
				return err
			}
			size, err := site.Write(ctx, dir, page)
			if err == nil {
				fmt.Fprintf(a.stderr, "wrote %s: %s; put it on any web host\n", words.Printable(dir), humanize.Bytes(uint64(size)))
			}
			return err
		}),
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "write the files into `DIR`")
	addSettingFlags(cmd, &page.Choices)
	return cmd
}
