//go:build !windows

package files

import "github.com/google/renameio/v2"

// createBeside starts a temporary file that will take the place of name.
func createBeside(name string) (output, error) {
	pending, err := renameio.NewPendingFile(name, renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return output{}, err
	}
	return output{pending.File, pending.CloseAtomicallyReplace, pending.Cleanup}, nil
}
