import asyncio
import copy

import pytest
from sqlalchemy import BigInteger, Column, ForeignKey, MetaData, Table, Text, create_engine, insert, select, text
from sqlalchemy.exc import StatementError
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, Session, mapped_column, relationship

import firn
from firn.sqlalchemy import id_default


class App:
    ids = None


class Base(DeclarativeBase):
    pass


class HasID:
    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, default=id_default(lambda: App.ids.snowflake))


class Order(HasID, Base):
    __tablename__ = "orders"
    note: Mapped[str | None]
    lines: Mapped[list["Line"]] = relationship()


class Line(HasID, Base):
    __tablename__ = "lines"
    order_id: Mapped[int] = mapped_column(ForeignKey("orders.id"))


class Invoice(MappedAsDataclass, Base):
    __tablename__ = "invoices"
    id: Mapped[int] = mapped_column(
        BigInteger, primary_key=True, init=False, insert_default=id_default(lambda: App.ids.key("invoice"))
    )
    total: Mapped[int]


@pytest.fixture
def url(postgres):
    return postgres.replace("postgres://", "postgresql+psycopg://")


@pytest.fixture
def engine(url, real):
    App.ids = real
    engine = create_engine(url)
    Base.metadata.create_all(engine)
    yield engine
    Base.metadata.drop_all(engine)
    engine.dispose()


def test_the_orm_gives_ids_to_rows_and_their_children(engine, real):
    with Session(engine) as session:
        orders = [Order(lines=[Line(), Line()]) for _ in range(500)] + [Order(id=7)]
        session.add_all(orders)
        session.commit()
        assert sorted(session.scalars(select(Order.id))) == sorted(order.id for order in orders)
        assert orders[-1].id == 7
        assert real.snowflake.decode(orders[0].id).time.year >= 2025
        assert len({*session.scalars(select(Line.id)), *session.scalars(select(Order.id))}) == 1501
        assert session.scalar(text("SELECT pg_get_serial_sequence('orders', 'id')")) is None


def test_a_flush_takes_all_the_ids_of_an_ordered_key_in_one_request(engine, real):
    with Session(engine) as session:
        invoices = [Invoice(total=n) for n in range(2000)]
        session.add_all(invoices)
        session.flush()
        first = invoices[0].id
        assert [invoice.id for invoice in invoices] == list(range(first, first + 2000))
    assert real.key("invoice")._waits == 1


def test_bulk_inserts(engine):
    with Session(engine) as session:
        session.execute(insert(Order), [{"note": "orm"}] * 2000)
        session.execute(insert(Order.__table__), [{"note": "core"}] * 10_000)
        session.execute(insert(Order).values([{"note": "values"}] * 100))
        rows = [{"note": str(n)} for n in range(1500)]
        returned = session.scalars(insert(Order).returning(Order, sort_by_parameter_order=True), rows).all()
        assert [order.note for order in returned] == [row["note"] for row in rows]
        assert len(set(session.scalars(select(Order.id)))) == 13_600


def test_copied_tables_and_one_default_in_two_columns_repeat_nothing(engine, real):
    default = id_default(real.key("order"))
    columns = Column("a", BigInteger, default=default), Column("b", BigInteger, default=copy.deepcopy(default))
    table = Table("pairs", MetaData(), *columns, Column("note", Text), prefixes=["TEMPORARY"])
    with engine.begin() as connection:
        table.create(connection)
        for each in (table, table.to_metadata(MetaData())):
            connection.execute(each.insert(), [{"note": ""}] * 51)
            connection.execute(each.insert())
        taken = [id for row in connection.execute(select(table.c.a, table.c.b)) for id in row]
        assert len({*taken, connection.scalar(table.c.a.default)}) == 209


def test_an_async_engine(engine, url):
    async def main():
        async_engine = create_async_engine(url)

        async def work():
            async with AsyncSession(async_engine) as session, session.begin():
                session.add_all([Order(), Invoice(total=1)])
                await session.execute(insert(Invoice), [{"total": 2}] * 200)

        await asyncio.gather(*(work() for _ in range(5)))
        await async_engine.dispose()

    asyncio.run(main())
    with engine.connect() as connection:
        assert len(set(connection.scalars(select(Invoice.id)))) == 1005


@pytest.mark.parametrize("rows", [1, 3])
def test_the_loop_runs_while_an_insert_waits_for_ids(engine, url, ids, stub, rows):
    App.ids = ids
    stub.gate.clear()

    async def main():
        async_engine = create_async_engine(url)
        async with async_engine.begin() as connection:
            inserting = asyncio.create_task(connection.execute(insert(Order), [{"note": ""}] * rows))
            await asyncio.to_thread(stub.await_requests, 1)
            assert not inserting.done()
            stub.gate.set()
            await inserting
            assert sorted(await connection.scalars(select(Order.id))) == list(range(1, rows + 1))
        await async_engine.dispose()

    asyncio.run(main())


def test_the_fake_and_its_errors(engine):
    App.ids = firn.Fake()
    with Session(engine) as session:
        session.add_all([Invoice(total=5), Invoice(total=6)])
        assert sorted(session.scalars(select(Invoice.id))) == [1, 2]
        App.ids.fail(firn.UnavailableError("down"))
        session.add(Invoice(total=7))
        with pytest.raises(StatementError) as raised:
            session.flush()
    assert isinstance(raised.value.orig, firn.UnavailableError)


def test_what_is_not_a_stream_is_named():
    fake = firn.Fake()
    with pytest.raises(firn.InvalidError, match=r"ids\.snowflake"):
        id_default(fake)
    with pytest.raises(firn.InvalidError, match=r"ids\.snowflake"):
        id_default(fake.snowflake.next)(App())
