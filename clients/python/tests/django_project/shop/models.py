from django.db import models

from firn.django import IDField


class Base(models.Model):
    id = IDField(primary_key=True)

    class Meta:
        abstract = True


class Order(Base):
    number = IDField(key="ticket", unique=True)
    note = models.CharField(max_length=20, blank=True)


class RushOrder(Order):
    pass


class Line(Base):
    order = models.ForeignKey(Order, models.CASCADE)
    item = models.CharField(max_length=20)


class Invoice(models.Model):
    id = IDField(primary_key=True, key="invoice", editable=True)
