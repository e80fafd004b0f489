"""Model-written kinds of training task for the support desk of an online shop.

Most kinds cross what is wanted of an order with a way to name it. A kind is listed as often as it should be drawn.
"""

from ...solving import Kind
from . import changes, customers, pairs, questions, unanswerable
from .desk import Writer, as_kind
from .naming import (
    Want,
    by_customer,
    by_id,
    by_item,
    by_number,
    by_owner,
    by_status,
    unknown_customer,
    unknown_id,
    unknown_order,
)

_Weighted = list[tuple[int, Writer]]


def _crossed(weight: int, *wants: Want) -> _Weighted:
    """Each want of an order named by its id, and of one named by its customer."""
    return [(weight, want.of(way)) for want in wants for way in (by_number, by_customer)]


def _each(weight: int, *writers: Writer) -> _Weighted:
    return [(weight, write) for write in writers]


_FACTS = [questions.STATUS, questions.TOTAL, questions.DATE, questions.ADDRESS, questions.CARRIER, questions.DUE]
_EDITS = [changes.CANCEL, changes.MOVE, changes.REFUND, changes.REFUND_ALL]
_REFUSED = [changes.LATE_CANCEL, changes.OVER_LIMIT, changes.LATE_MOVE]
_ANYTHING = unanswerable.any_of(*_FACTS, *_FACTS, *_EDITS)

_QUESTIONS = [
    *_crossed(6, questions.DUE, questions.CARRIER),
    *_crossed(5, questions.STATUS, questions.TOTAL, questions.ADDRESS),
    *_crossed(4, questions.DATE, questions.TRACKING, questions.TWO_FIELDS, questions.TWO_OF_PARCEL),
    *_crossed(2, questions.ARRIVAL, questions.WHEREABOUTS),
    *_crossed(1, questions.HAS_SHIPPED, questions.HAS_ARRIVED, questions.WAS_CANCELLED),
    *_crossed(1, questions.ABOVE, questions.IN_TIME, changes.MAY_MOVE, changes.WOULD_GET),
    *_crossed(2, changes.MAY_CANCEL, changes.MAY_REFUND),
    *_each(4, questions.ITEM.of(by_id), questions.EMAIL.of(by_id), questions.ITEM_AND_MORE.of(by_id)),
    *_each(2, questions.ID.of(by_item), questions.ITEM.of(by_status)),
    *_each(1, questions.ID.of(by_status), questions.ITEM.of(by_owner)),
    *_each(3, questions.about_parcel("carrier"), questions.about_parcel("delivery date")),
    (3, questions.about_parcel("carrier", "delivery date")),
    *_each(6, customers.email, customers.count, customers.spent),
    *_each(3, customers.listing, customers.items, customers.dearest, customers.with_status),
    *_each(2, customers.cheapest, customers.count_with_status, customers.ever_bought, customers.namesakes),
    *_each(1, customers.statuses, customers.latest, customers.count_and_spent, customers.spent_with_status),
    *_each(3, pairs.total, pairs.dearer),
    *_each(2, pairs.field_of_both, pairs.of_two_orders(_FACTS, _FACTS)),
    *_each(1, pairs.cheaper, pairs.gap, pairs.earlier, pairs.sooner, pairs.alike, pairs.two_items),
]
_CHANGES = [
    *_crossed(11, changes.CANCEL, changes.MOVE),
    *_crossed(9, changes.REFUND),
    *_crossed(7, changes.REFUND_ALL),
    *_crossed(3, changes.REFUND_HALF, changes.REFUND_PERCENT, changes.COPY_ADDRESS, changes.IF_UNSHIPPED),
    *_crossed(1, changes.REFUND_LESS_FEE, changes.IF_DELIVERED, changes.CANCEL_OR_REFUND),
    *_crossed(1, changes.IF_CHEAP, changes.IF_CARRIER),
    *_each(4, changes.all_unshipped, pairs.of_two_orders(_EDITS, _EDITS)),
    *_each(3, changes.cancel_two, pairs.of_one_order(_EDITS, [questions.TOTAL, questions.DATE])),
    *_each(2, pairs.of_two_orders(_EDITS, _FACTS)),
    *_each(1, pairs.of_two_orders(_EDITS, _REFUSED), pairs.of_two_orders(_REFUSED, _EDITS)),
]
_REFUSALS = [
    *_crossed(4, changes.OVER_LIMIT, changes.ALL_OVER_LIMIT, changes.LATE_CANCEL),
    *_crossed(3, changes.LATE_MOVE),
    *_crossed(2, changes.OVER_TOTAL),
    *_crossed(1, changes.SHARE_OVER_LIMIT, changes.EARLY_REFUND, changes.EARLY_REFUND_ALL),
]
_NO_ANSWER = [
    *_each(5, _ANYTHING.of(unknown_id), _ANYTHING.of(unknown_order), unanswerable.no_tool),
    *_each(4, _ANYTHING.of(unknown_customer), unanswerable.customer_fact),
    (4, customers.of_nobody(customers.email, customers.email, customers.count, customers.listing, customers.spent)),
    *_crossed(2, unanswerable.ORDER_FACT, unanswerable.NO_PARCEL, unanswerable.UNTRACKED),
    *_each(1, *(questions.about_parcel(each, exists=False) for each in ("carrier", "delivery date"))),
]

KINDS: list[Kind] = [
    kind for weight, write in _QUESTIONS + _CHANGES + _REFUSALS + _NO_ANSWER for kind in [as_kind(write)] * weight
]
