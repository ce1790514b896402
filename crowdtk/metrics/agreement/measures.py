"""The coefficients of agreement that several tasks use, and the works that define them."""

from crowdtk.metrics.figures import Measure, Reference

KRIPPENDORFF = Reference(
    "Krippendorff, 2004",
    "Krippendorff, K. (2004). *Content Analysis: An Introduction to Its Methodology* (2nd ed.). "
    "Sage.",
)
_COHEN = Reference(
    "Cohen, 1960",
    "Cohen, J. (1960). A coefficient of agreement for nominal scales. *Educational and "
    "Psychological Measurement*, 20(1), 37–46.",
)
_FLEISS = Reference(
    "Fleiss, 1971",
    "Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. *Psychological "
    "Bulletin*, 76(5), 378–382.",
)
_GWET = Reference(
    "Gwet, 2008",
    "Gwet, K. L. (2008). Computing inter-rater reliability and its variance in the presence of "
    "high agreement. *British Journal of Mathematical and Statistical Psychology*, 61(1), 29–48.",
)

RAW_AGREEMENT = Measure(
    "raw_agreement",
    "raw agreement",
    "share",
    "is how often a second annotator gave the same label, with no correction for chance",
)
ALPHA = Measure(
    "alpha",
    "Krippendorff's alpha",
    meaning="corrects for chance, and allows any number of annotators and missing answers",
    reference=KRIPPENDORFF,
)
FLEISS_KAPPA = Measure(
    "fleiss_kappa",
    "Fleiss' kappa",
    meaning="corrects for chance, and weighs all items alike however many answered them",
    reference=_FLEISS,
)
COHEN_KAPPA = Measure(
    "cohen_kappa",
    "Cohen's kappa",
    meaning="compares two annotators, and corrects for chance by the labels of each",
    reference=_COHEN,
)
AC1 = Measure(
    "ac1",
    "Gwet's AC1",
    meaning="corrects for chance in a way that stays high where one label is very common",
    reference=_GWET,
)
