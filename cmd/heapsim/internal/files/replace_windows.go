package files

import (
	"errors"
	"os"
	"path/filepath"
)

// createBeside starts a temporary file that will take the place of name.
// Windows does not promise an atomic rename, so renameio leaves it out.
func createBeside(name string) (output, error) {
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name))
	if err != nil {
		return output{}, err
	}
	commit := func() error {
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
		return os.Rename(file.Name(), name)
	}
	discard := func() error { return errors.Join(file.Close(), os.Remove(file.Name())) }
	return output{file, commit, discard}, nil
}
