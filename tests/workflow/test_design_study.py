"""The study file of the design, live against loopback judges, through the real command."""



STUDY = """
cases:
  file: cases.csv
  id: id
  state: [ticket, reply]
  family: customer
  split: split
questions:
  overpromise:
    type: noul
    instructions: Does the reply promise something that support cannot grant?
    gold: overpromise
  desk:
    type: choice
    instructions: Which desk should own this ticket?
    options: {billing: Charges and refunds, shipping: Delivery}
    gold: desk
judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
    price: {input: 0.042}
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, cache_write: 0.25, output: 1.20}
    concurrency: 4
repeats: 1
budget_usd: 0.25
baselines: [jev, luna]
"""
CASCADE = """
cascade:
  first: jev
  then: luna
  questions: [overpromise]
  policy: {clear: 0.25, flag: 0.90}
"""
ROWS = [
    {
        "id": f"t{i}", "ticket": f"Ticket {i}", "reply": f"Reply {i}", "customer": f"k{i // 2}",
        "split": "dev" if i < 4 else "eval", "overpromise": "no" if i % 2 else "yes", "desk": "billing",
    }
    for i in range(10)
]
TARGETS = ("results/s/scores.csv", "results/s/article.json")


def test_cascade_runs(project, server):
    project.write(STUDY + CASCADE, ROWS)
    server.answer = lambda call, name, kind, labels: (
        int(call.state["ticket"][-1]) / 10 if kind == "noul" else labels[0]
    )
    print(project.snakemake(*TARGETS, "results/s/routing.csv", "logs/s/closed", "--config", "live=s"))
    print(project.table("routing.csv"), project.article()["verdicts"], project.article()["cascade"])
    print(project.build()["detection"][0])
    assert len(server.calls) == 31
