//go:build !unix

package storeurl

import "errors"

func checkWritable(string) error { return errors.ErrUnsupported }
