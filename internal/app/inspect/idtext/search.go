package idtext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	anyLink     = regexp.MustCompile(linkPattern)
	brokenUp    = regexp.MustCompile(`^\d{1,16}(?: +\d{1,16})+$|^\d{1,4}(?:[-,.']\d{4}){3,4}$|^\d{1,3}(?:[-,.'] *\d{3}){4,6}$`)
	word        = regexp.MustCompile(`(?:\B-)?[[:alnum:]]+(?:[.,']\d+)*`)
	splitNumber = regexp.MustCompile(`(?:^|[ /=])\d+ \d{15}|\d{15} \d+(?: |$)`)
)

// search finds the ID in unwrapped text that is more than an ID.
func search(text string) (Reading, cause) {
	// A piece of 17 digits or more is an ID by itself, so brokenUp has none.
	if digits := digitsOf(text); brokenUp.MatchString(text) && len(digits) >= LongDigits {
		if r, why := readDecimal(digits); why == "" {
			return Reading{ID: r.ID, Form: pieces}, ""
		}
	}
	switch links := slices.Compact(anyLink.FindAllString(text, -1)); {
	case diagnose(text) != notAnID:
		return Reading{}, notAnID
	case splitNumber.MatchString(text):
		return Reading{}, several
	case len(links) > 1:
		return Reading{}, "holds several links; give one at a time"
	case len(links) == 1:
		return readLink(strings.TrimRight(links[0], "."))
	}
	return onlyLongNumber(text, embedded)
}

// onlyLongNumber reads the one long number that stands in text as a word of its own.
func onlyLongNumber(text string, form Form) (Reading, cause) {
	var ids []uint64
	for _, candidate := range word.FindAllString(text, -1) {
		if len(digitsOf(candidate)) < LongDigits {
			continue
		}
		if r, why := readDecimal(candidate); why == "" {
			ids = append(ids, r.ID)
		}
	}
	slices.Sort(ids)
	switch ids = slices.Compact(ids); len(ids) {
	case 0:
		return Reading{}, notAnID
	case 1:
		return Reading{ID: ids[0], Form: form}, ""
	}
	return Reading{}, cause(fmt.Sprintf("holds several IDs, such as %d and %d; give one at a time", ids[0], ids[1]))
}
