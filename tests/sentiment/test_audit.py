from apps.documents import intake
from apps.documents.models import Parcel, Source
from apps.sentiment.writing import audit
from tests.support.documents import record


def test_a_document_is_lost_only_if_no_parcel_will_bring_it(db):
    intake.store(Source.objects.create(name="mine"), [record("Bitcoin soars")])
    assert audit.discrepancies() == []
    Parcel.objects.all().delete()
    assert audit.discrepancies() == ["1 documents are not in the series"]
