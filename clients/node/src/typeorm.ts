import { type EntitySubscriberInterface, EventSubscriber, type InsertEvent, type ValueTransformer } from 'typeorm';
import type { Source } from './api.js';

/** Where a column's transformer keeps its source. It is the same symbol by `import` and by `require`. */
const SOURCE = Symbol.for('@firn/firn.source');

interface IdTransformer extends ValueTransformer {
  [SOURCE]?: Source | undefined;
}

/**
 * Returns the options of a BIGINT column whose property is a bigint. With a source, and IdSubscriber among the
 * data source's subscribers, a row that is inserted without a value gets the source's next ID.
 */
export function idColumn(source?: Source): { type: 'bigint'; transformer: ValueTransformer } {
  const transformer: IdTransformer = {
    to: (value: unknown) => (typeof value === 'bigint' ? String(value) : value),
    from: (value: string | number | bigint | null | undefined) => (value === null || value === undefined ? value : BigInt(value)),
    [SOURCE]: source,
  };
  return { type: 'bigint', transformer };
}

/** Fills the columns of `idColumn(source)` in `save`, `insert`, `upsert` and the query builder's inserts. */
export class IdSubscriber implements EntitySubscriberInterface {
  async beforeInsert({ entity, metadata }: InsertEvent<object | undefined>): Promise<void> {
    if (!entity) return;
    for (const column of metadata.columns) {
      const source = (column.transformer as IdTransformer | undefined)?.[SOURCE];
      // A foreign key inherits the transformer of the column that it refers to, but must not get a new ID.
      if (!source || column.referencedColumn) continue;
      if ((column.getEntityValue(entity) ?? undefined) === undefined) column.setEntityValue(entity, await source.next());
    }
  }
}

EventSubscriber()(IdSubscriber);
