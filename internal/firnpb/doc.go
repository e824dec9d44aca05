// Package firnpb is the Go code of proto/firn/v1/firn.proto.
package firnpb

//go:generate ../../proto/generate
