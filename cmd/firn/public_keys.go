package main

import (
	"io"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/publicid"
)

// withPublicKeys completes a command that needs the keys of public IDs. It opens no store.
func withPublicKeys(cmd *cobra.Command, run func(p *publicPrinter, args []string) error) *cobra.Command {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	asJSON := addJSONFlag(cmd)
	addSettings(cmd, config.PublicFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cmd.SetErr(keylessWriter{cmd.ErrOrStderr()})
		keys, err := loadPublicKeys(cmd)
		if err == nil {
			err = run(&publicPrinter{w: cmd.OutOrStdout(), asJSON: *asJSON, keys: keys, codecs: map[string]*publicid.Codec{}}, args)
		}
		if err != nil {
			return keylessError{err}
		}
		return nil
	}
	return cmd
}

func loadPublicKeys(cmd *cobra.Command) (string, error) {
	set, err := loadSettings(cmd)
	if err != nil {
		return "", err
	}
	keys := set.Config.PublicIDKeys
	if keys == "" {
		return "", usagef("give the keys with --public-id-keys-file or in FIRN_PUBLIC_ID_KEYS; 'firn public keygen' makes one")
	}
	if _, err := publicid.New("any", keys); err != nil {
		return "", set.Config.Blame(err, "public-id-keys")
	}
	return keys, nil
}

// Messages quote what they cannot read, and that may be a key which was given as a path, an ID or the input.
var keyDigits = regexp.MustCompile(`[[:xdigit:]]{32,}`)

func hideKeys(message string) string { return keyDigits.ReplaceAllString(message, "[a key?]") }

type keylessError struct{ error }

func (e keylessError) Error() string { return hideKeys(e.error.Error()) }
func (e keylessError) Unwrap() error { return e.error }

type keylessWriter struct{ io.Writer }

func (w keylessWriter) Write(message []byte) (int, error) {
	_, err := io.WriteString(w.Writer, hideKeys(string(message)))
	return len(message), err
}
