// Only compiled: the types of `import` fit those of `require`, and are not `any`.
import { createFake, type Firn, FirnError, PublicIds } from '@firn/firn';
import { firn } from './firn.cjs';

export const clients: Firn[] = [firn, createFake()];
export const describe = (error: unknown): string => (error instanceof FirnError ? error.message : '');

// @ts-expect-error an ID is a bigint
export const required: number = firn.snowflake.nextSync();
// @ts-expect-error an ID is a bigint
export const imported: number = new PublicIds('ord', '').decode('');
