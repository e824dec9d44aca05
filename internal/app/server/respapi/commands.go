package respapi

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/service"
)

// A command's run gets the arguments after the name, and writes exactly one reply.
type command struct {
	name             string
	minArgs, maxArgs int
	flags            flags
	run              func(s *session, args [][]byte)
}

type flags uint8

const (
	beforeLogin flags = 1 << iota // needs no token
	neverQueued                   // runs at once even after MULTI
	keepsCourse                   // cannot stop or postpone the commands behind it
	increments                    // takes IDs of the key that is its first argument
)

func (c *command) takes(args int) bool { return args >= c.minArgs && args <= c.maxArgs }

// commands is searched in order, so the busy ones come first.
var commands []command

func init() { // EXEC looks commands up, so the table cannot be its own initializer
	commands = []command{
		{"INCR", 1, 1, keepsCourse | increments, (*session).incr},
		{"INCRBY", 2, 2, keepsCourse | increments, (*session).incrBy},
		{"SNOWFLAKE", 0, 1, keepsCourse, (*session).snowflake},
		{"EXPIRE", 2, maxArgs, keepsCourse, (*session).expire},
		{"PEXPIRE", 2, maxArgs, keepsCourse, (*session).expire},
		{"EXPIREAT", 2, maxArgs, keepsCourse, (*session).expire},
		{"PEXPIREAT", 2, maxArgs, keepsCourse, (*session).expire},
		{"MULTI", 0, 0, neverQueued, (*session).multi},
		{"EXEC", 0, 0, neverQueued, (*session).exec},
		{"DISCARD", 0, 0, neverQueued, (*session).discard},
		{"TTL", 1, 1, keepsCourse, (*session).ttl},
		{"PTTL", 1, 1, keepsCourse, (*session).ttl},
		{"EXPIRETIME", 1, 1, keepsCourse, (*session).ttl},
		{"PEXPIRETIME", 1, 1, keepsCourse, (*session).ttl},
		{"PERSIST", 1, 1, keepsCourse, (*session).persist},
		{"EXISTS", 1, maxArgs, keepsCourse, (*session).exists},
		{"PING", 0, 1, keepsCourse, (*session).ping},
		{"ECHO", 1, 1, 0, (*session).ping},
		{"HELLO", 0, 6, beforeLogin, (*session).hello},
		{"AUTH", 1, 2, beforeLogin, (*session).auth},
		{"QUIT", 0, maxArgs, beforeLogin | neverQueued, (*session).quitAfterReply},
		{"SELECT", 1, 1, 0, (*session).selectDatabase},
		{"CLIENT", 1, maxArgs, 0, (*session).client},
		{"COMMAND", 0, maxArgs, 0, (*session).command},
		{"CONFIG", 2, maxArgs, 0, (*session).config},
		{"INFO", 0, maxArgs, 0, (*session).info},
	}
}

func is(arg []byte, name string) bool {
	return len(arg) == len(name) && bytes.EqualFold(arg, []byte(name))
}

func findCommand(name []byte) *command {
	for i := range commands {
		if is(name, commands[i].name) {
			return &commands[i]
		}
	}
	return nil
}

var errLoginFirst = fmt.Errorf("%w: send AUTH with the server's token as the password", access.ErrNoToken)

// handle answers one command, or queues it.
func (s *session) handle(args [][]byte) {
	s.followReload()
	cmd, operands := findCommand(args[0]), args[1:]
	switch {
	case cmd == nil:
		s.refuse(args[0])
	case !cmd.takes(len(operands)):
		s.out.errorf("ERR", "wrong number of arguments for '%s' command", strings.ToLower(cmd.name))
	case !s.authenticated && cmd.flags&beforeLogin == 0:
		s.turnAway(errLoginFirst)
	case s.queue != nil && cmd.flags&neverQueued == 0:
		s.enqueue(args)
		return
	default:
		cmd.run(s, operands)
		return
	}
	if s.queue != nil {
		s.queue.spoiled = true
	}
}

// begin starts a request for count IDs, unless err says that the count could not be read.
func (s *session) begin(want access.Want, count int, err error) error {
	if !s.backToBack {
		s.request = s.server.svc.Begin(service.RESP)
	}
	s.request.Caller, s.backToBack = s.caller, false
	if err == nil {
		want.Least, want.Most = count, count
		_, err = s.request.Admit(want)
	}
	return err
}

// finish ends the request, and reports whether it succeeded. If not, it writes the reply.
func (s *session) finish(err error) bool {
	s.request.End(err)
	s.backToBack = true
	if err != nil {
		s.out.failure(err)
	}
	return err == nil
}

// turnAway answers and counts a request that has no token, or a wrong one.
func (s *session) turnAway(err error) {
	s.request = s.server.svc.Begin(service.RESP)
	s.finish(err)
}
