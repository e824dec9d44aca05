package testserver

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	zooKeeperJar = "/usr/share/java/zookeeper.jar"

	// Debian's manifest leaves out a logger, and the parts of Netty that TLS needs.
	zooKeeperClassPath = zooKeeperJar + ":/usr/share/java/slf4j-simple.jar:/usr/share/java/netty-codec.jar" +
		":/usr/share/java/netty-resolver.jar:/usr/share/java/netty-transport-native-unix-common.jar"
)

// serverProgram finds the program that serves a kind, or ends the test.
func serverProgram(t testing.TB, kind Kind) string {
	t.Helper()
	if kind == SQLite {
		return ""
	}
	var found []string
	switch kind {
	case MySQL:
		found = realMySQL()
	case MariaDB:
		found = installed("mariadbd")
	case Postgres:
		folders, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
		slices.Reverse(folders)
		found = installed("postgres", folders...)
	case ZooKeeper:
		if _, err := os.Stat(zooKeeperJar); err == nil {
			found = installed("java")
		}
	case Etcd:
		found = installed("etcd")
	case Redis:
		found = installed("redis-server")
	}
	if len(found) == 0 || runtime.GOOS == "windows" {
		Missing(t, "the "+string(kind)+" server")
	}
	return found[0]
}

// realMySQL leaves out Debian's mysqld, which is MariaDB.
var realMySQL = sync.OnceValue(func() []string {
	return slices.DeleteFunc(installed("mysqld"), func(path string) bool {
		version, err := exec.Command(path, "--version").Output()
		return err != nil || bytes.Contains(version, []byte("MariaDB"))
	})
})

// prepare fills the data folder and works out the server's command line.
func (s *Server) prepare(program string, settings []string) (err error) {
	port := portOf(s.Addr)
	switch s.Kind {
	case MySQL, MariaDB:
		return s.prepareMySQL(program, settings)
	case Postgres:
		if err := s.postgresCommand(program, settings); err != nil {
			return err
		}
		return s.setUp(filepath.Join(filepath.Dir(program), "initdb"),
			"-D", s.data(), "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	case ZooKeeper:
		return s.prepareZooKeeper(program, 1, settings)
	case Etcd:
		peer := "http://" + FreeAddr()
		s.prepareEtcd(program, "n1", peer, "n1="+peer, settings)
		return nil
	default:
		s.command = join([]string{program, "--bind", "127.0.0.1", "--port", port, "--dir", s.data(),
			"--databases", "1024", "--save", "", "--appendonly", "yes", "--appendfsync", "always"}, settings...)
		return os.Mkdir(s.data(), 0o700)
	}
}

func (s *Server) postgresCommand(program string, settings []string) (err error) {
	if s.owner, err = unprivileged(s.Dir); err != nil {
		return err
	}
	s.command = join([]string{program, "-D", s.data(), "-h", "127.0.0.1", "-p", portOf(s.Addr), "-k", "",
		"-c", "max_connections=300", "-c", "shared_buffers=64MB",
		// What a killed server leaves behind is then inside its folder.
		"-c", "dynamic_shared_memory_type=mmap"}, settings...)
	return nil
}

func (s *Server) prepareMySQL(program string, settings []string) error {
	// A starting server deletes the temporary tables it finds, so each has its own folder for them.
	common := []string{"--no-defaults", "--datadir=" + s.data(), "--tmpdir=" + s.Dir}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	serve := []string{"--bind-address=127.0.0.1", "--port=" + portOf(s.Addr), "--socket=" + filepath.Join(s.Dir, "socket"),
		"--pid-file=" + filepath.Join(s.Dir, "pid"), "--max-connections=500", "--performance-schema=OFF"}
	if s.Kind == MySQL {
		common = append(common, "--innodb-redo-log-capacity=32M", "--skip-log-bin")
		s.command = slices.Concat([]string{program}, common, serve, []string{"--mysqlx=OFF"}, settings)
		return s.setUp(slices.Concat([]string{program}, common, []string{"--initialize-insecure", "--innodb-flush-method=nosync"})...)
	}
	installer := installed("mariadb-install-db")
	if len(installer) == 0 {
		return fmt.Errorf("%s is installed without mariadb-install-db", program)
	}
	common = append(common, "--innodb-log-file-size=8M")
	s.command = slices.Concat([]string{program}, common, serve, settings)
	return s.setUp(slices.Concat(installer[:1], common, []string{"--auth-root-authentication-method=normal", "--skip-test-db"})...)
}

func (s *Server) prepareZooKeeper(java string, id int, settings []string) error {
	config := filepath.Join(s.Dir, "zoo.cfg")
	s.command = []string{java, "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true", "-Dzookeeper.jmx.log4j.disable=true",
		"-cp", zooKeeperClassPath,
		"org.apache.zookeeper.server.quorum.QuorumPeerMain", config}
	lines := join([]string{"tickTime=200", "initLimit=100", "syncLimit=25", "maxSessionTimeout=60000", "dataDir=" + s.data(),
		"clientPort=" + portOf(s.Addr), "clientPortAddress=127.0.0.1", "admin.enableServer=false",
		"maxClientCnxns=0", "preAllocSize=1024", "4lw.commands.whitelist=srvr"}, settings...)
	if err := os.Mkdir(s.data(), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.data(), "myid"), fmt.Appendln(nil, id), 0o600); err != nil {
		return err
	}
	return os.WriteFile(config, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

func (s *Server) prepareEtcd(program, name, peer, cluster string, settings []string) {
	client := "http://" + s.Addr
	s.command = join([]string{program, "--name", name, "--data-dir", s.data(), "--logger", "zap",
		"--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", cluster,
		"--heartbeat-interval", "50", "--election-timeout", "500"}, settings...)
}
