import json

import pytest

from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS

METADATA = {"class-name": "a", "type": "groundtruth/text-classification"}


@pytest.fixture
def job(write):
    def to_folder(contents, name="job", texts=("😀 Ida", "It rains"), **metadata):
        lines = [{"source": text, "topic": 0, "topic-metadata": METADATA} for text in texts]
        lines[-1]["topic-metadata"] = METADATA | metadata
        manifest = write(f"jobs/{name}/manifests/output/output.manifest", lines)
        answers = [
            {"workerId": f"w{at}", "answerContent": content, "timeSpentInSeconds": 5}
            for at, content in enumerate(contents)
        ]
        folder = f"jobs/{name}/annotations"
        write(f"{folder}/worker-response/iteration-1/0/t.json", json.dumps({"answers": answers}))
        write(f"{folder}/consolidated-annotation/consolidation-response/iteration-1/t.json", "[]")
        return manifest.parents[2]

    return to_folder


@pytest.mark.parametrize(
    ("content", "expected", "task"),
    [
        ({"label": "b"}, "b", CLASSES),
        ({"labels": ["a", "b"]}, {"a", "b"}, CHOICES),
        (
            {"entities": [{"startOffset": 3, "endOffset": 6, "label": "P"}]},
            [("Ida", "P")],
            SPANS,
        ),
        (7, "7", RATINGS),
    ],
)
def test_workers_answers_and_not_the_consolidated_label(load, job, content, expected, task):
    read = load(job([{"widget": content}] * 2))
    assert read.votes == {("0", "w0"): expected, ("0", "w1"): expected}
    assert (read.texts, read.dataset.task) == (["😀 Ida", "It rains"], task)


def test_the_manifest_may_name_each_lines_responses(load, job):
    reference = {
        "worker-response-ref": "s3://b/job/annotations/worker-response/iteration-1/0/t.json"
    }
    assert load(job([{"q": "b"}], **reference)).votes == {("1", "w0"): "b"}


def test_two_jobs_keep_their_objects_apart(load, job, write):
    write("jobs/more.csv", "item,annotator,label\n1,ann,a\n")
    job([{"q": "a"}], "may", ["one"])
    read = load(job([{"q": "b"}], "june", ["two"]).parent)
    assert read.votes == {("june/0", "w0"): "b", ("may/0", "w0"): "a"}
    assert "more.csv" in read.notes


def test_a_manifest_alone_is_refused_by_name(refusal, job):
    assert "SageMaker" in refusal(job([]) / "manifests/output/output.manifest")
