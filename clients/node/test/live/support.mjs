// These tests need the servers that internal/testing/e2e/client_node_test.go starts.
import assert from 'node:assert/strict';

export const { FIRN_SERVERS: servers, FIRNTEST_POSTGRES: postgres } = process.env;
assert.ok(servers && postgres, 'run these tests by: go test ./internal/testing/e2e -run TestNode');

export const timeoutMs = 100_000;

export function assertRising(ids) {
  assert.ok(
    ids.length > 0 && ids.every((id, i) => typeof id === 'bigint' && id > (ids[i - 1] ?? 0n)),
    'the IDs must be rising bigints',
  );
}
