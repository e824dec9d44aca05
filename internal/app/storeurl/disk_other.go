//go:build !linux

package storeurl

import "errors"

func unsafeDisk(string) (string, error) {
	return "", errors.New("only on Linux can Firn tell whether the file is on a local disk")
}
