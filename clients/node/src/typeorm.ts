import {
  type EntityMetadata,
  type EntitySubscriberInterface,
  EventSubscriber,
  type InsertEvent,
  type ValueTransformer,
} from 'typeorm';
import type { Source } from './api.js';
import { InvalidError } from './errors.js';

/** Where a column's transformer keeps its source. It is the same symbol by `import` and by `require`. */
const SOURCE = Symbol.for('@firn/firn.source');

interface IdTransformer extends ValueTransformer {
  [SOURCE]?: Source;
}

/**
 * Returns the options of a BIGINT column that IdSubscriber fills from a source. Its property is a string, as for
 * any BIGINT in TypeORM, which fails to save the relations of an entity whose key is a bigint.
 */
export function idColumn(source: Source): { type: 'bigint'; transformer: ValueTransformer } {
  if (typeof source?.next !== 'function')
    throw new InvalidError('idColumn needs a source of IDs: firn.snowflake or firn.key(name)');
  // The transformer changes nothing. It is the one option that can carry an object into the column's metadata.
  const transformer: IdTransformer = { to: (value: unknown) => value, from: (value: unknown) => value, [SOURCE]: source };
  return { type: 'bigint', transformer };
}

/** Fills the columns of `idColumn(source)` in `save`, `insert`, `upsert` and the query builder's inserts. */
export class IdSubscriber implements EntitySubscriberInterface {
  async beforeInsert({ entity, metadata }: InsertEvent<object | undefined>): Promise<void> {
    if (!entity) return;
    // No column waits for another, so each takes its IDs in the order of the rows.
    await Promise.all(metadata.columns.map((column) => fill(entity, column)));
  }
}

EventSubscriber()(IdSubscriber);

async function fill(entity: object, column: EntityMetadata['columns'][number]): Promise<void> {
  const source = (column.transformer as IdTransformer | undefined)?.[SOURCE];
  // A foreign key inherits the transformer of the column that it refers to, but must not get a new ID.
  if (!source || column.referencedColumn) return;
  if ((column.getEntityValue(entity) ?? null) === null) column.setEntityValue(entity, String(await source.next()));
}
