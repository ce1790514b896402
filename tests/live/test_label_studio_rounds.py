"""Rounds of simulated annotation. Files pass unedited between crowdtk and the server."""

import json

import pytest

from crowdtk.reading.read import read
from crowdtk.tools.requests import write_tasks

pytestmark = pytest.mark.live

TOPICS = """<View><Header value="$desk"/><Text name="shown" value="$body"/>
<Choices name="topic" toName="shown"><Choice value="food"/><Choice value="staff"/></Choices>
</View>"""
EVERYTHING = """<View><Text name="text" value="$text"/>
<Labels name="names" toName="text"><Label value="PER"/></Labels>
<Choices name="topic" toName="text"><Choice value="food"/><Choice value="staff"/></Choices>
<Rating name="stars" toName="text"/></View>"""
PLAIN = """<View><Text name="text" value="$text"/>
<Choices name="label" toName="text"><Choice value="food"/><Choice value="staff"/></Choices>
</View>"""
BODIES = ["Cold soup", "Rude waiter", "Fresh bread", "Slow service", "Warm welcome", "Dry cake"]
TRUTH = dict(zip(BODIES, ["food", "staff", "food", "staff", "staff", "food"], strict=True))
DISPUTED = ("Warm welcome", "Dry cake")


class Project:
    def __init__(self, lead, config, folder):
        self.lead, self.folder, self.exports = lead, folder, 0
        made = lead.call("POST", "projects/", {"title": "Reviews", "label_config": config})
        self.path = f"projects/{made['id']}"

    def post(self, action, body):
        return self.lead.call("POST", f"{self.path}/{action}", body)

    def export(self, kind="JSON"):
        self.exports += 1
        path = self.folder / f"export-{self.exports}.{'csv' if kind == 'CSV' else 'json'}"
        address = f"/api/{self.path}/export?exportType={kind}&download_all_tasks=true"
        path.write_bytes(self.lead.send("GET", address))
        return path

    def tasks(self):
        return json.loads(self.export().read_text())


@pytest.fixture
def project(users, tmp_path):
    return lambda config: Project(users["lead"], config, tmp_path)


def result(control, to_name, kind, **value):
    return {"from_name": control, "to_name": to_name, "type": kind, "value": value}


def topic(label, to_name="shown"):
    return result("topic", to_name, "choices", choices=[label])


def submit(user, task, *results, **more):
    body = {"result": results, "lead_time": 4.0, **more}
    return user.call("POST", f"tasks/{task['id']}/annotations/", body)


def lines(output):
    return [json.loads(line) for line in output.stdout.splitlines()]


def test_two_rounds(project, users, run, write):
    reviews = project(TOPICS)
    data = [{"id": f"r{at}", "body": body, "desk": "web"} for at, body in enumerate(BODIES)]
    reviews.post("import", data)
    slips = {}
    for task in reviews.tasks():
        body = task["data"]["body"]
        other = "food" if TRUTH[body] == "staff" else "staff"
        slips[body] = submit(users["ann"], task, topic(other if body == BODIES[0] else TRUTH[body]))
        submit(users["bo"], task, topic(other if body in DISPUTED else TRUTH[body]))
    first = reviews.export()

    # ann corrects her slip, and cy is asked about what is still in dispute.
    users["ann"].call(
        "PATCH", f"annotations/{slips[BODIES[0]]['id']}/", {"result": [topic("food")]}
    )
    aliases = {str(user.number): user.email for user in users.values()}
    config = ["--config", write("project.yaml", json.dumps({"input": {"aliases": aliases}}))]
    asking = ["--method", "mv", "--annotator", users["cy"].email, "--to", "label-studio", *config]
    batch = run("active-select", reviews.export(), first, "--batch", 2, "--ask", "items", *asking)
    reviews.post("import", batch.stdout.encode())
    asked = [task for task in reviews.tasks() if "crowdtk" in task["data"]]
    assert {task["data"]["body"] for task in asked} == set(DISPUTED)
    assert all(task["data"]["desk"] == "web" and task["predictions"] for task in asked)
    for task in asked:
        submit(users["cy"], task, topic(TRUTH[task["data"]["body"]]))

    second, smaller, table = (reviews.export(kind) for kind in ("JSON", "JSON_MIN", "CSV"))
    for inputs in ([first, second], [second, first], [smaller], [table], [table, first]):
        output = run("aggregate", *inputs, "--method", "mv", *config)
        assert {each["text"]: each["label"] for each in lines(output)} == TRUTH
        assert "14 answers on 6 items by 3 annotators" in output.stderr
    ids = [
        [each["item"] for each in lines(run("aggregate", "--method", "mv", *inputs))]
        for inputs in ([first], [second], [smaller], [second, "--item-column", "id"], [table])
    ]
    assert ids[0] == ids[1] == ids[2]
    assert ids[3] == ids[4] == [each["id"] for each in data]

    # Nobody is asked twice, and a blind task about a word has the project's fields too.
    third = run("active-select", second, "--batch", 20, "--blind", *asking).stdout
    assert not {task["data"]["body"] for task in json.loads(third)} & set(DISPUTED)
    words = write("words.json", "")
    write_tasks([{"word": "soup"}], read([second]).dataset, words, "label-studio", blind=True)
    blind = project(TOPICS)
    blind.post("import", [*json.loads(third), *json.loads(words.read_text())])
    assert blind.tasks()[-1]["data"]["crowdtk"] == "word:soup"
    assert not any(task["predictions"] or task["data"]["guess"] for task in blind.tasks())

    consensus = run("aggregate", second, "--method", "mv", "--to", "label-studio-predictions")
    assert reviews.post("import/predictions", consensus.stdout.encode()) == {"created": 6}
    tasks = reviews.tasks()
    assert len(tasks) == 8
    for task in tasks[:6]:
        (prediction,) = users["lead"].call("GET", f"tasks/{task['id']}/")["predictions"]
        assert prediction["result"][0]["value"]["choices"] == [TRUTH[task["data"]["body"]]]


def test_converted_answers_credit_the_right_people(project, users, run, write):
    rows = [("cy@example.org", "food"), ("bo@example.org", "staff"), ("x", "food"), ("y", "staff")]
    table = "item,annotator,label,text\n" + "".join(f"7,{who},{to},Soup\n" for who, to in rows)
    converted = run("convert", write("votes.csv", table), "--to", "label-studio")
    assert "credit the answers of 'x', 'y' to whoever imports them" in converted.stderr
    moved = project(PLAIN)
    moved.post("import", converted.stdout.encode())
    credited = [
        (each["completed_by"], *each["result"][0]["value"]["choices"])
        for each in moved.tasks()[0]["annotations"]
    ]
    expected = [("cy", "food"), ("bo", "staff"), ("lead", "food"), ("lead", "staff")]
    assert sorted(credited) == sorted((users[name].number, to) for name, to in expected)
    back = {(each["item"], each["annotator"]) for each in lines(run("convert", moved.export()))}
    names = [users["cy"].number, users["bo"].number, "x", "y"]
    assert back == {("7", str(name)) for name in names}


def test_spans_a_class_and_a_rating_go_back_together(project, users, run):
    mixed = project(EVERYTHING)
    mixed.post("import", [{"text": "😀 Ida cooks"}])
    (task,) = mixed.tasks()
    name = result("names", "text", "labels", start=2, end=5, text="Ida", labels=["PER"])
    for user, stars in (("ann", 2), ("bo", 3), ("cy", 5)):
        rating = result("stars", "text", "rating", rating=stars)
        submit(users[user], task, name, topic("food", "text"), rating)
    submit(users["lead"], task, was_cancelled=True)
    flags = ["--questions", "names,topic,stars", "--method", "mv"]
    for kind in ("JSON", "JSON_MIN", "CSV"):
        found = {
            each["question"]: each for each in lines(run("aggregate", mixed.export(kind), *flags))
        }
        assert [span["start"] for span in found["names"]["spans"]] == [2]
        assert (found["topic"]["label"], found["stars"]["value"]) == ("food", 3)
    export = mixed.export()
    consensus = run("aggregate", export, *flags, "--to", "label-studio-predictions")
    mixed.post("import/predictions", consensus.stdout.encode())
    (prediction,) = users["lead"].call("GET", f"tasks/{task['id']}/")["predictions"]
    values = [each["value"] for each in prediction["result"]]
    assert values == [name["value"], {"choices": ["food"]}, {"rating": 3}]
    for command in (["aggregate", *flags], ["convert", *flags[:2]]):
        copy = project(EVERYTHING)
        copy.post("import", run(*command, export, "--to", "label-studio").stdout.encode())
        assert len(copy.tasks()) == 1


def test_a_models_predictions_vote_on_request(project, users, run, tmp_path):
    reviews = project(TOPICS)
    guess = {"model_version": "tiny-model", "result": [topic("staff")], "score": 0.6}
    reviews.post("import", [{"data": {"body": "Cold soup", "desk": "web"}, "predictions": [guess]}])
    submit(users["ann"], reviews.tasks()[0], topic("food"))
    whole = {"serialization_options": {"predictions": {"only_id": False}}}
    snapshot = tmp_path / "snapshot.json"
    address = f"/api/{reviews.path}/exports/{reviews.post('exports/', whole)['id']}/download"
    snapshot.write_bytes(users["lead"].send("GET", f"{address}?exportType=JSON"))
    votes = lines(run("convert", snapshot, "--set", "input.predictions=true"))
    assert {each["annotator"]: each["label"] for each in votes}["tiny-model"] == "staff"
    assert len(votes) == len(lines(run("convert", snapshot))) + 1
