"""How the ratings model is stored."""

from crowdtk.models.schema import FloatArray, IntArray, Number, Option, OrNone, Record
from crowdtk.tasks.classes.schema import CLASSIFIER
from crowdtk.tasks.ratings.model.correction import Correction
from crowdtk.tasks.ratings.model.grading import Grading
from crowdtk.tasks.ratings.model.model import RatingModel
from crowdtk.tasks.ratings.model.raters import Raters
from crowdtk.tasks.ratings.model.text import TextRegression

_POSITIVE = 1e-300

KINDS = {
    "ratings": Record(
        RatingModel,
        average=Option("median", "mean", "weighted"),
        raters=Record(
            Raters,
            mean=Number(),
            variance=Number(_POSITIVE),
            typical_noise=Number(_POSITIVE),
            bias=FloatArray("annotators"),
            spread=FloatArray("annotators"),
            noise=FloatArray("annotators", _POSITIVE),
        ),
        family=IntArray("annotators", below="annotators"),
        centre=Number(),
        step=Number(_POSITIVE),
        error_correlation=Number(0, 1),
        shrinkage=Number(0),
        reach=Number(_POSITIVE),
        grade_variance=OrNone(Number(_POSITIVE)),
        grade_pull=Number(0, 1),
        grading=OrNone(
            Record(
                Grading,
                grades=FloatArray("grades"),
                shares=FloatArray("grades", _POSITIVE),
                lapse=Number(_POSITIVE, 1),
                noise=Number(_POSITIVE),
                weight=Number(0, 1),
            )
        ),
        shared_variance=Number(0),
        text=OrNone(
            Record(
                TextRegression,
                features=CLASSIFIER.fields["features"],
                weights=FloatArray("terms + grams + dimensions"),
                intercept=Number(),
                variance=Number(0),
            )
        ),
        correction=OrNone(
            Record(Correction, coefficients=FloatArray("annotators + 2"), inflation=Number(0))
        ),
    )
}
