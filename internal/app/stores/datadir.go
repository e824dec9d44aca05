package stores

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// defaultFile returns the SQLite file that is the store when none is
// given. It does not depend on the working directory.
func defaultFile() (string, error) {
	dir, err := dataDir()
	if err != nil {
		return "", fmt.Errorf("cannot find your data directory (%w): give a store, as in --store sqlite:/var/lib/firn/firn.db", err)
	}
	return filepath.Join(dir, "firn", "firn.db"), nil
}

func dataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam to other machines
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
