package config

import (
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const off = "off"

func parseWhole(value string, lo, hi int) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < lo || n > hi {
		return 0, fmt.Errorf("%.40q is not a whole number from %d to %d", value, lo, hi)
	}
	return n, nil
}

// setNumber reads a region or worker number. The layout has the last word on its size.
func setNumber(dst **int64, value string) error {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < 0 {
		return fmt.Errorf("%.40q is not a whole number from 0 up", value)
	}
	*dst = &n
	return nil
}

func parseWorkerRange(value string) (*WorkerRange, error) {
	loText, hiText, _ := strings.Cut(value, "-")
	lo, loErr := strconv.ParseInt(strings.TrimSpace(loText), 10, 64)
	hi, hiErr := strconv.ParseInt(strings.TrimSpace(hiText), 10, 64)
	if loErr != nil || hiErr != nil || hi < lo {
		return nil, fmt.Errorf("%.40q is not a range of worker numbers: want LO-HI, such as 512-1023", value)
	}
	return &WorkerRange{Lo: lo, Hi: hi}, nil
}

func parseDuration(value string, lo, hi time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(value))
	if err != nil || d < lo || d > hi {
		return 0, fmt.Errorf("%.40q is not a duration from %v to %v: want a number and a unit, such as 30s or 5m", value, lo, hi)
	}
	return d, nil
}

// parseChoice returns the choice that value spells, in any letter case.
func parseChoice(value string, choices ...string) (string, error) {
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
	if i < 0 {
		return "", fmt.Errorf("%.40q is not one of %s", value, strings.Join(choices, ", "))
	}
	return choices[i], nil
}

func splitList(value string) []string {
	return strings.Fields(strings.ReplaceAll(value, ",", " "))
}

func parseListener(value string) (string, error) {
	if strings.EqualFold(value, off) {
		return "", nil
	}
	if _, port, err := net.SplitHostPort(value); err != nil || !isPort(port) {
		return "", fmt.Errorf("%.80q is not an address: want host:port such as 127.0.0.1:6707, :6707 for every interface, or off", value)
	}
	return value, nil
}

var hostName = regexp.MustCompile(`^[\w.-]{1,253}$`)

func parseAdvertised(value string) (string, error) {
	host, port, err := net.SplitHostPort(value)
	if err != nil {
		host, port = value, "1"
	}
	ip, err := netip.ParseAddr(host)
	if !isPort(port) || port == "0" || ip.IsUnspecified() || err != nil && !hostName.MatchString(host) {
		return "", fmt.Errorf("%.80q is not an address that clients can dial: want host or host:port, such as 10.0.0.5:7442", value)
	}
	return value, nil
}

func isPort(text string) bool {
	_, err := parseWhole(text, 0, math.MaxUint16)
	return err == nil
}

// IsLoopback reports whether only this machine can reach a listener at host:port.
func IsLoopback(addr string) bool {
	host, _, _ := net.SplitHostPort(addr)
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
