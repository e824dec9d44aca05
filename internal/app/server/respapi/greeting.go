package respapi

import (
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn/internal/app/access"
)

// redisVersion is what clients are told, since they choose their greeting by it.
const redisVersion = "7.0.0"

func (s *session) ping(args [][]byte) {
	if len(args) == 0 {
		s.out.status("PONG")
		return
	}
	s.out.bulk(string(args[0]))
}

func (s *session) quitAfterReply([][]byte) {
	s.quit = true
	s.out.status("OK")
}

// auth takes a password, after a user name that does not matter.
func (s *session) auth(args [][]byte) {
	if s.login(args[len(args)-1]) {
		s.out.status("OK")
	}
}

// login reports whether the password is a token. If not, it writes the reply.
func (s *session) login(password []byte) bool {
	svc := s.server.svc
	caller, err := svc.Token.Check(password)
	if err != nil {
		s.turnAway(fmt.Errorf("%w: the password is the server's token", access.ErrWrongToken))
		return false
	}
	s.caller, s.authenticated = caller, true
	return true
}

// followReload holds the connection to what its token allows now. If that is gone, it must log in again.
func (s *session) followReload() {
	if s.caller == nil {
		return
	}
	if now := s.server.svc.Token.Recheck(s.caller); now != s.caller {
		s.caller, s.authenticated, s.loginBy = now, now != nil, time.Now().Add(s.server.timeouts.login)
		s.readDeadline = time.Time{}
		clear(s.shares) // their commands may now be refused, and no later one may have them
	}
}

// hello reads [2|3 [AUTH user password] [SETNAME name]].
func (s *session) hello(args [][]byte) {
	resp3, name := s.out.resp3, s.name
	if len(args) > 0 {
		if !is(args[0], "2") && !is(args[0], "3") {
			s.out.errorf("NOPROTO", "the protocol version must be 2 or 3")
			return
		}
		resp3, args = is(args[0], "3"), args[1:]
	}
	for len(args) > 0 {
		switch {
		case is(args[0], "AUTH") && len(args) >= 3:
			if !s.login(args[2]) {
				return
			}
			args = args[3:]
		case is(args[0], "SETNAME") && len(args) >= 2:
			name, args = string(args[1]), args[2:]
		default:
			s.out.errorf("ERR", "syntax error: want HELLO [2|3 [AUTH user password] [SETNAME name]]")
			return
		}
	}
	if !s.authenticated {
		s.out.failure(errLoginFirst)
		return
	}
	s.out.resp3, s.name = resp3, name
	s.describeServer()
}

func (s *session) describeServer() {
	out := &s.out
	protocol := int64(2)
	if out.resp3 {
		protocol = 3
	}
	out.pairs(8)
	out.bulks("server", "firn", "version", redisVersion, "proto")
	out.integer(protocol)
	out.bulk("id")
	out.integer(s.id)
	out.bulks("mode", "standalone", "role", "master", "modules")
	out.array(0)
	out.bulks("space", s.server.svc.Space())
}

func (s *session) selectDatabase(args [][]byte) {
	if !is(args[0], "0") {
		s.out.errorf("ERR", "DB index is out of range: Firn has only database 0")
		return
	}
	s.out.status("OK")
}

func (s *session) client(args [][]byte) {
	switch verb := args[0]; {
	case is(verb, "SETNAME") && len(args) == 2:
		s.name = string(args[1])
		s.out.status("OK")
	case is(verb, "GETNAME") && s.name == "":
		s.out.null()
	case is(verb, "GETNAME"):
		s.out.bulk(s.name)
	case is(verb, "ID"):
		s.out.integer(s.id)
	case is(verb, "SETINFO"), is(verb, "NO-EVICT"), is(verb, "NO-TOUCH"):
		s.out.status("OK")
	default:
		s.out.errorf("ERR", "unknown subcommand %.40q of CLIENT, or wrong arguments", verb)
	}
}

// command describes no commands. Clients ask only for help texts and cluster routing.
func (s *session) command(args [][]byte) {
	switch {
	case len(args) > 0 && is(args[0], "COUNT"):
		s.out.integer(0)
	case len(args) > 0 && is(args[0], "DOCS"):
		s.out.pairs(0)
	default:
		s.out.array(0)
	}
}

// settings are those that redis-benchmark and redis-cli ask for.
var settings = [][2]string{{"save", ""}, {"appendonly", "no"}, {"databases", "1"}}

func (s *session) config(args [][]byte) {
	if !is(args[0], "GET") {
		s.out.errorf("ERR", "unknown subcommand %.40q of CONFIG: there is only GET", args[0])
		return
	}
	var found []string
	for _, setting := range settings {
		if slices.ContainsFunc(args[1:], func(arg []byte) bool { return is(arg, setting[0]) || is(arg, "*") }) {
			found = append(found, setting[:]...)
		}
	}
	s.out.pairs(len(found) / 2)
	s.out.bulks(found...)
}

func (s *session) info([][]byte) {
	s.out.bulk("# Server\r\nredis_version:" + redisVersion + "\r\nredis_mode:standalone\r\nfirn_version:" + s.server.version + "\r\n" +
		"firn_space:" + s.server.svc.Space() + "\r\n\r\n" +
		"# Persistence\r\nloading:0\r\n\r\n" +
		"# Replication\r\nrole:master\r\n\r\n" +
		"# Cluster\r\ncluster_enabled:0\r\n")
}
