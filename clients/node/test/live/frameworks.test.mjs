import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { createFake, UnavailableError } from '@firn/firn';
import { IdSubscriber, idColumn } from '@firn/firn/typeorm';
import { between, eq } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { bigint, pgTable } from 'drizzle-orm/pg-core';
import { Between, DataSource, EntitySchema, In, MoreThan } from 'typeorm';
import { assertRising, postgres } from './support.mjs';

// The README's schemas are compiled as written, beside test/typed: Drizzle's as an ES module, TypeORM's as CommonJS.
const [drizzleSchema, typeormEntity] = [...readFileSync('README.md', 'utf8').matchAll(/```ts\n(.*?)```/gs)].map(
  (block) => block[1],
);
cpSync('test/typed', 'build', { recursive: true });
writeFileSync('build/schema.mts', drizzleSchema.replace('./firn.js', './firn.cjs'));
writeFileSync('build/order.cts', typeormEntity.replace('./firn.js', './firn.cjs'));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'build'], { stdio: 'inherit' });
const { firn } = await import('../../build/firn.cjs');
const { orders } = await import('../../build/schema.mjs');
const { Order } = await import('../../build/order.cjs');
const { Customer, Note, Profile, Tag } = await import('../../build/relations.cjs');

const items = (count) => Array.from({ length: count }, (_, row) => ({ item: `item ${row}` }));

test('Drizzle inserts one row, and 10,000 in one statement', async (t) => {
  const db = drizzle(postgres);
  t.after(() => db.$client.end());
  await db.execute('CREATE TABLE orders (id bigint PRIMARY KEY, number bigint NOT NULL UNIQUE, item text NOT NULL)');

  const [one] = await db.insert(orders).values({ item: 'first' }).returning();
  assert.ok(one.id > 2n ** 53n);
  assert.deepEqual(await db.select().from(orders).where(eq(orders.id, one.id)), [one]);

  const many = await db.insert(orders).values(items(10_000)).returning();
  assertRising([one, ...many].map((row) => row.id));
  assertRising([one, ...many].map((row) => row.number));

  const [from, to] = [one, many.at(-1)].map((row) => firn.snowflake.decodeSync(row.id).time);
  const { lowest, highest } = await firn.snowflake.bounds(from, to);
  assert.equal(await db.$count(orders, between(orders.id, lowest, highest)), 10_001);
});

test('the fake stands in for Drizzle', () => {
  const table = pgTable('faked', { id: bigint({ mode: 'bigint' }).$defaultFn(createFake().key('order').nextSync) });
  assert.deepEqual(drizzle.mock().insert(table).values([{}, {}]).toSQL().params, [1n, 2n]);
});

const fake = createFake();
const Faked = new EntitySchema({
  name: 'faked',
  columns: { id: { ...idColumn(fake.snowflake), primary: true }, item: { type: 'text' } },
});
const entities = [Order, Customer, Note, Profile, Tag, Faked];
const source = await new DataSource({
  type: 'postgres',
  url: postgres,
  entities,
  subscribers: [IdSubscriber],
  synchronize: true,
}).initialize();
after(() => source.destroy());

test('TypeORM saves, finds, updates and removes', async () => {
  const repository = source.getRepository(Order);
  const order = await repository.save(repository.create({ item: 'first' }));
  const { id, number } = order;
  assert.match(id, /^\d{18,19}$/);
  await repository.save(Object.assign(order, { item: 'changed' }));
  for (const where of [id, In([id]), Between(id, id), MoreThan(BigInt(id) - 1n)]) {
    assert.deepEqual(
      (await repository.findBy({ id: where })).map((row) => ({ ...row })),
      [{ id, number, item: 'changed' }],
    );
  }
  assert.equal((await repository.save({ id: '7', item: 'given' })).id, '7');
  await repository.remove(order);
  assert.deepEqual(
    (await repository.find()).map((row) => row.id),
    ['7'],
  );
});

test('TypeORM inserts in bulk', async () => {
  const repository = source.getRepository(Order);
  await repository.clear();
  const { identifiers } = await repository.insert(items(10_000));
  const saved = await repository.save(items(500));
  await source.createQueryBuilder().insert().into(Order).values(items(500)).execute();
  const rows = await repository.find({ order: { id: 'ASC' } });
  assert.equal(rows.length, 11_000);
  assert.deepEqual(
    [...identifiers, ...saved].map((row) => row.id),
    rows.slice(0, 10_500).map((row) => row.id),
  );
  assertRising(rows.map((row) => BigInt(row.number)));
});

test('an upsert in TypeORM keeps the ID of a row that exists', async () => {
  const tags = source.getRepository(Tag);
  await tags.upsert({ name: 'sale', uses: 1 }, ['name']);
  const { id } = await tags.findOneByOrFail({ name: 'sale' });
  await tags.upsert({ name: 'sale', uses: 2 }, ['name']);
  assert.deepEqual({ ...(await tags.findOneByOrFail({ name: 'sale' })) }, { id, name: 'sale', uses: 2 });
});

test('TypeORM cascades through relations', async () => {
  const customers = source.getRepository(Customer);
  const customer = await customers.save(
    customers.create({ notes: [{ text: 'a' }, { text: 'b' }], tags: [{ name: 'new' }, { name: 'old' }], profile: { bio: 'c' } }),
  );
  const load = async () => (await customers.find({ relations: { notes: true, tags: true, profile: true }, take: 5 }))[0];
  const loaded = await load();
  assert.deepEqual(
    loaded.notes.map((note) => note.customerId),
    [customer.id, customer.id],
  );
  assert.deepEqual(new Set(loaded.tags.map((tag) => tag.id)), new Set(customer.tags.map((tag) => tag.id)));
  assert.equal(loaded.profile.customerId, customer.id);

  loaded.tags.pop();
  loaded.notes.push(source.getRepository(Note).create({ text: 'd' }));
  await customers.save(loaded);
  const changed = await load();
  assert.deepEqual([changed.tags.length, changed.notes.length], [1, 3]);

  const loose = await source.getRepository(Note).save({ text: 'of nobody' });
  assert.equal((await source.getRepository(Note).findOneByOrFail({ id: loose.id })).customerId, null);
});

test('the fake stands in for TypeORM, and its failure fails the save', async () => {
  const repository = source.getRepository(Faked);
  assert.equal((await repository.save({ item: 'a' })).id, '662082630451200000');
  fake.failWith(new UnavailableError('down'));
  await assert.rejects(repository.save(items(3)), UnavailableError);
  await assert.rejects(repository.insert(items(3)), UnavailableError);
  assert.equal(await repository.count(), 1);
});
