import copy
import pickle

from django.conf import settings
from django.core import serializers
from django.core.exceptions import ImproperlyConfigured
from django.db import IntegrityError, connection, models
from django.forms import inlineformset_factory, modelform_factory
from django.test import TestCase, override_settings
from django.views.debug import SafeExceptionReporterFilter

import firn
from firn.django import IDField
from shop.models import Invoice, Line, Order, RushOrder

FIRST_FAKE_ID = 662082630451200000


class WithServers(TestCase):
    def test_save_is_one_insert_and_later_saves_keep_the_ids(self):
        order = Order()
        order.full_clean()
        assert (order.pk, order.number) == (None, None)
        with self.assertNumQueries(1):
            order.save()
        saved = order.pk, order.number
        order.save()
        assert list(Order.objects.values_list("pk", "number")) == [saved]
        assert settings.FIRN.snowflake.decode(order.pk).time.year >= 2025
        assert settings.FIRN.key("ticket").label(order.number).startswith("T-20")

    def test_bulk_create(self):
        orders = Order.objects.bulk_create([Order(id=7, number=8)] + [Order() for _ in range(5000)], batch_size=2000)
        lines = Line.objects.bulk_create((Line(order=order) for order in orders), ignore_conflicts=True)
        assert set(Order.objects.values_list("pk", "number")) == {(order.pk, order.number) for order in orders}
        assert (orders[0].pk, orders[0].number) == (7, 8)
        assert Line.objects.count() == len({line.pk for line in lines} - {order.pk for order in orders}) == 5001

    def test_a_child_table_shares_its_parents_id(self):
        assert RushOrder.objects.create().pk == Order.objects.get().pk

    def test_copies_of_an_unsaved_object_get_their_own_ids(self):
        order = Order()
        for each in (copy.deepcopy(order), pickle.loads(pickle.dumps(order)), order):
            each.save()
        assert Order.objects.count() == 3

    def test_a_new_object_never_overwrites_a_row(self):
        with self.assertRaises(IntegrityError):
            Invoice(id=Invoice.objects.create().pk).save()

    async def test_async(self):
        order = await Order.objects.acreate()
        [line] = await Line.objects.abulk_create([Line(order=order)])
        assert (await Line.objects.aget()).pk == line.pk > order.pk

    def test_the_debug_page_has_no_token(self):
        assert "a secret" not in repr(SafeExceptionReporterFilter().get_safe_settings())


class WithTheFake(TestCase):
    def setUp(self):
        self.enterContext(override_settings(FIRN=firn.Fake()))

    def test_forms_use_an_id_only_for_a_saved_row(self):
        order_form = modelform_factory(Order, fields="__all__")
        line_forms = inlineformset_factory(Order, Line, fields="__all__", extra=2)
        assert list(order_form().fields) == ["note"]
        assert "None" not in str(order_form()) + str(line_forms())
        assert not order_form({"note": "x" * 21}).is_valid()

        form = order_form({})
        posted = {"line_set-TOTAL_FORMS": 3, "line_set-INITIAL_FORMS": 0, "line_set-0-item": "a", "line_set-1-item": "b"}
        lines = line_forms(posted, instance=form.instance)
        assert form.is_valid()
        assert lines.is_valid()
        order = form.save()
        assert (order.pk, order.number) == (FIRST_FAKE_ID, 1)
        assert [(line.pk - FIRST_FAKE_ID >> 22, line.order_id) for line in lines.save()] == [(1, order.pk), (2, order.pk)]

    def test_an_editable_id_may_be_left_blank(self):
        invoice_form = modelform_factory(Invoice, fields="__all__")
        assert "value=" not in str(invoice_form())
        assert [invoice_form(posted).save().pk for posted in ({}, {"id": "50"}, {"id": ""})] == [1, 50, 2]

    def test_fixtures_load_without_the_client(self):
        order = Order.objects.create()
        dump = serializers.serialize("json", [order])
        settings.FIRN.fail(firn.UnavailableError("down"))
        for row in serializers.deserialize("json", dump):
            row.save()
        assert Order.objects.get() == order

    def test_errors_reach_the_caller(self):
        settings.FIRN.fail(firn.UnavailableError("down"))
        with self.assertRaises(firn.UnavailableError):
            Order.objects.create()

    def test_a_wrong_setting_is_named(self):
        with override_settings(FIRN={"SERVERS": "ids:6707"}), self.assertRaisesMessage(ImproperlyConfigured, "firn.connect"):
            Order.objects.create()

    def test_deconstruct_gives_what_was_passed(self):
        for options in ({}, {"primary_key": True}, {"key": "a", "null": True, "editable": True, "blank": False}):
            assert copy.deepcopy(IDField(**options)).clone().deconstruct() == (None, "firn.django.IDField", [], options)

    def test_it_replaces_an_auto_field(self):
        auto, ours = models.BigAutoField(primary_key=True), Invoice._meta.pk
        auto.set_attributes_from_name("id")
        auto.model = Invoice
        with connection.schema_editor() as editor:
            editor.alter_field(Invoice, ours, auto)
            editor.alter_field(Invoice, auto, ours)
        assert Invoice.objects.create().pk == 1
