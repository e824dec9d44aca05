package keyfile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn/internal/app/keyjson"
)

// Settings names a key's settings, as flags and as columns.
var Settings = []string{"start", "step", "max", "period", "digits", "zone", "format", "ordered", "family"}

// Set reads one of the [Settings] into def. Its error starts with the setting's name.
func Set(def *keyjson.Definition, setting, text string) (err error) {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s is empty: give a value, or leave it out", setting)
	}
	switch setting {
	case "start":
		def.Start = new(keyjson.Whole)
		err = setPositive(def.Start, text)
	case "step":
		def.Step = new(keyjson.Whole)
		err = setPositive(def.Step, text)
	case "max":
		err = setPositive(&def.Max, text)
	case "digits":
		err = setPositive(&def.Digits, text)
	case "period":
		def.Period = text
	case "zone":
		def.Zone = text
	case "format":
		def.Format = text
	case "ordered":
		def.Ordered, err = parseYesOrNo(text)
	case "family":
		def.Family, err = parseYesOrNo(text)
	}
	if err != nil {
		return fmt.Errorf("%s %w", setting, err)
	}
	return nil
}

// setPositive refuses 0, which would pass for the default.
func setPositive[N int | keyjson.Whole](dst *N, text string) error {
	// Programs write 5000.0 in a column with empty cells. That is a float, so a large one may have been rounded.
	digits, isFloat := strings.CutSuffix(text, ".0")
	n, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil || int64(N(n)) != n || isFloat && n >= 1<<53:
		return fmt.Errorf("must be a whole number in digits only, below 2^63, not %.40q", text)
	case n < 1:
		return fmt.Errorf("must be 1 or more, not %d", n)
	}
	*dst = N(n)
	return nil
}

func parseYesOrNo(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "t", "y", "1":
		return true, nil
	case "false", "no", "f", "n", "0":
		return false, nil
	}
	return false, fmt.Errorf("must be true or false, or yes or no, not %.40q", text)
}

// Preview describes the key that def would create now, or says which settings are wrong.
func Preview(def keyjson.Definition) (keyjson.Key, error) {
	spec, err := def.Spec()
	if err != nil {
		return keyjson.Key{}, err
	}
	return keyjson.Preview(def.Key, spec, time.Now())
}
