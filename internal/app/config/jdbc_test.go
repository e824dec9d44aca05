package config

import (
	"net/url"
	"testing"
)

func TestStoreURLFromJDBC(t *testing.T) {
	for _, test := range []struct{ jdbc, user, password, want string }{
		{"jdbc:mysql://localhost:3306/snowflake?serverTimezone=GMT%2B8", "root", "", "mysql://root:@localhost:3306/snowflake"},
		{"JDBC:MariaDB:///ids", "", "", "mysql://localhost/ids"},
		{"jdbc:mysql://[::1]:3307/ids?user=u&amp;password=a+b%26", "", "", "mysql://u:a+b&@[::1]:3307/ids"},
		{"jdbc:mysql://db/ids?user=u&sslMode=VERIFY_IDENTITY", "root", "a/b?", "mysql://root:a%2Fb%3F@db/ids?sslMode=VERIFY_IDENTITY"},
	} {
		if got, err := storeURLFromJDBC(test.jdbc, test.user, test.password); got != test.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", test.jdbc, got, err, test.want)
		}
	}
}

func FuzzJDBC(f *testing.F) {
	f.Add("jdbc:mysql://db:3306/ids?useSSL=false", "p@ss/#%")
	f.Fuzz(func(t *testing.T, jdbc, password string) {
		store, err := storeURLFromJDBC(jdbc, "root", "x"+password)
		if err != nil {
			return
		}
		parsed, err := url.Parse(store)
		if err != nil {
			return // an odd host, which opening the store refuses
		}
		if got, _ := parsed.User.Password(); got != "x"+password {
			t.Errorf("%q has the password %q", store, got)
		}
	})
}
