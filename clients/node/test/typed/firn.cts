import { createClient, type Firn } from '@firn/firn';

export const firn: Firn = createClient({
  servers: process.env.FIRN_SERVERS ?? '',
  token: process.env.FIRN_TOKEN,
  timeoutMs: 100_000,
});
