package keyadmin

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
)

const (
	// requestTimeout outlasts a server's own waits for its store, so that its error is the one shown.
	requestTimeout = 30 * time.Second

	// maxReplyBytes leaves room for another system's table, which comes as one page.
	maxReplyBytes = 64 << 20
)

// routes calls the admin routes of one server.
type routes struct {
	url, token string
	client     *http.Client
}

func newRoutes(cfg *config.Config) *routes {
	return &routes{url: cfg.AdminURL.String(), token: cfg.AdminToken, client: &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the token is for this URL alone
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: cfg.RootCAs}, MaxIdleConnsPerHost: callsAtOnce,
		},
	}}
}

func (r *routes) close() { r.client.CloseIdleConnections() }

func (r *routes) get(ctx context.Context, route string, query url.Values, reply any) error {
	if len(query) > 0 {
		route += "?" + query.Encode()
	}
	return r.call(ctx, http.MethodGet, route, nil, reply)
}

func (r *routes) post(ctx context.Context, route string, body, reply any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return r.call(ctx, http.MethodPost, route, text, reply)
}

func (r *routes) call(ctx context.Context, method, route string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, r.url+"/v1/admin/"+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return r.unanswered(method, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return r.unanswered(method, err)
	case len(text) > maxReplyBytes:
		return fmt.Errorf("the reply of server %s is larger than the limit of %d MiB", r.url, maxReplyBytes>>20)
	case response.StatusCode/100 == 3:
		return fmt.Errorf("server %s answers with a redirect, which the token does not follow; give --server the final URL", r.url)
	case response.StatusCode/100 != 2:
		return r.refusal(route, response.StatusCode, text)
	case json.Unmarshal(text, reply) != nil:
		return r.notFirn("its reply is not the JSON that was expected")
	}
	return nil
}

func (r *routes) unanswered(method string, err error) error {
	if cause := new(url.Error); errors.As(err, &cause) {
		err = cause.Err
	}
	advice := "check that --server names its HTTP listener, with https:// just if it has TLS"
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		advice = "name the authority that signed its certificate with --tls-ca"
	case method == http.MethodPost:
		advice = "it may have made the change, so look with 'firn keys show'"
	}
	return fmt.Errorf("no answer from server %s: %w; %s", r.url, err, advice)
}

func (r *routes) notFirn(sign string) error {
	return fmt.Errorf("%s does not answer as a Firn server's HTTP listener does: %s; check --server", r.url, sign)
}

// causes gives the error that a code of the server stands for, if a command acts on it.
var causes = map[string]error{"invalid": firn.ErrInvalid, "unknown_key": firn.ErrUnknownKey, "key_exists": firn.ErrKeyExists}

// A refusal has the server's words, and matches the error that it had.
type refusal struct {
	detail string
	cause  error
}

func (e refusal) Error() string { return e.detail }
func (e refusal) Unwrap() error { return e.cause }

// refusal repeats only Firn's own errors. A proxy's page may quote the request, token and all.
func (r *routes) refusal(route string, status int, body []byte) error {
	var problem struct{ Code, Detail string }
	switch err := json.Unmarshal(body, &problem); {
	case err != nil || problem.Code == "" || problem.Detail == "":
		return r.notFirn(fmt.Sprintf("it gives the HTTP status %d %s", status, http.StatusText(status)))
	case problem.Code == "no_token":
		return fmt.Errorf("server %s wants its admin token: give it with --admin-token or --admin-token-file", r.url)
	case problem.Code == "wrong_token":
		return fmt.Errorf("server %s refuses the token: give its admin token, not the one for taking IDs, with --admin-token or --admin-token-file", r.url)
	case problem.Code == "no_route" && route == "status":
		return r.notFirn("it has no admin routes under that path")
	case problem.Code == "no_route", problem.Code == "invalid" && strings.Contains(problem.Detail, "json: unknown field"):
		return fmt.Errorf("server %s is too old for this, and has changed nothing; upgrade it, or work on its store with --store", r.url)
	}
	detail := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' ' // it could steer the terminal
		}
		return c
	}, problem.Detail)
	return refusal{detail, causes[problem.Code]}
}
