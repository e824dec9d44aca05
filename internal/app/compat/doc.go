// Package compat lets Firn run beside the systems that it replaces, on their
// data. It serves segment keys from the tables of AprilYoLies/snowflake and
// Leaf, and keeps leases clear of the machine numbers that their servers
// take in MySQL or ZooKeeper.
package compat
