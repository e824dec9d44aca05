package idscan

import (
	"fmt"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

// take delivers or counts one trimmed cell of the ID column.
func (s *scanner) take(cell []byte, lineNumber int) error {
	if id, ok := s.plainID(cell); ok {
		return s.deliver(idtext.Reading{ID: id}, lineNumber)
	}
	if isNull(cell) {
		s.summary.Empty++
		return nil
	}
	if s.notation != nil {
		if err := s.notation.Read(string(cell)); err != nil {
			return fmt.Errorf("line %d: %w", lineNumber, err)
		}
		s.summary.IDs++
		return nil
	}
	r, err := s.read(cell, lineNumber)
	if err != nil {
		return fmt.Errorf("line %d: %w", lineNumber, err)
	}
	return s.deliver(r, lineNumber)
}

// whyNoID returns nil for a cell that is an ID.
func (s *scanner) whyNoID(cell []byte) (err error) {
	if s.notation == nil {
		_, err = idtext.Read(string(cell), s.Base)
	} else if !matches(s.notation.Shape, cell) {
		err = s.notation.Read(string(cell))
	}
	return err
}

// plainID reads the cells that can only be decimal.
func (s *scanner) plainID(cell []byte) (uint64, bool) {
	if s.notation != nil || s.Base > 10 || len(cell) == idtext.Base32Len && s.Base == idtext.AnyBase && s.thirteenDigitsLine == 0 {
		return 0, false
	}
	return parseDigits(cell)
}

// read reads a cell in the light of those above it. Some IDs in base32 are all
// digits, or look like hex, and only their neighbours tell.
func (s *scanner) read(cell []byte, lineNumber int) (idtext.Reading, error) {
	if s.base32Only {
		if r, err := idtext.Read(string(cell), 32); err == nil && r.Form == idtext.Base32 {
			return r, nil
		}
	}
	r, err := idtext.Read(string(cell), s.Base)
	if err != nil || s.Base != idtext.AnyBase {
		return r, err
	}
	if r.Form == idtext.Base32 {
		s.base32Line, s.base32Only = lineNumber, s.summary.IDs == 0
	} else if _, digits := parseDigits(cell); digits && len(cell) == idtext.Base32Len {
		s.thirteenDigitsLine = lineNumber
	}
	if s.base32Line > 0 && s.thirteenDigitsLine > 0 {
		return r, fmt.Errorf("line %d is base32, so the 13 digits on line %d may be base32 or decimal; give --base 32 if all are base32",
			s.base32Line, s.thirteenDigitsLine)
	}
	return r, nil
}

func (s *scanner) deliver(r idtext.Reading, lineNumber int) error {
	if !s.Exact {
		if err := s.summary.rounding.observe(r.ID, lineNumber); err != nil {
			return err
		}
	}
	if r.Form != idtext.Base32 {
		s.base32Only = false
	}
	if r.Form == idtext.Negative && s.summary.signed == "" {
		s.summary.signed = fmt.Sprintf("line %d: %s, and so is any other negative number", lineNumber, r.Note())
	}
	s.summary.IDs++
	return s.each(r)
}
