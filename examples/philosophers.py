"""A manager consults Confucius, Socrates and Aristotle, then sums up what they said."""

from zteam import LLM, AgentAct, BaseAgent, ManagerAgent

TASK = "先有鸡还是先有蛋？"


class Philosopher(BaseAgent):
    def __init__(self, name: str, known_for: str, llm: LLM) -> None:
        role = f"你是哲学家 {name}，以{known_for}闻名。请从你的思想出发，用两句中文说出你自己的看法。"
        super().__init__(name, role, llm, description=f"以{known_for}闻名的哲学家。")


class Symposium(ManagerAgent):
    def __init__(self, llm: LLM) -> None:
        members = [
            Philosopher("Confucius", "讲仁爱、孝道和学习", llm),
            Philosopher("Socrates", "追问别人习以为常的事", llm),
            Philosopher("Aristotle", "逻辑学和对原因的研究", llm),
        ]
        role = "把问题依次交给 Confucius、Socrates 和 Aristotle。最后点出每个人的名字，总结他们各自说了什么。"
        super().__init__(llm, "manager", role, TeamAgents=members, ask_everyone=True)

        question = {"Task": "什么是勇敢？"}
        summary = "孔子认为勇敢是见义而为；苏格拉底认为是知道该怕什么；亚里士多德认为它在怯懦和鲁莽之间。"
        self.prompt_gen.add_example(
            task="什么是勇敢？",
            action_chain=[
                (AgentAct(name="Think", params={"response": "先问孔子。"}), "OK"),
                (AgentAct(name="Confucius", params=question), "勇敢是见义而为。"),
                (AgentAct(name="Think", params={"response": "孔子答完了，再问苏格拉底。"}), "OK"),
                (AgentAct(name="Socrates", params=question), "勇敢是知道该怕什么。"),
                (AgentAct(name="Think", params={"response": "苏格拉底答完了，再问亚里士多德。"}), "OK"),
                (AgentAct(name="Aristotle", params=question), "它在怯懦和鲁莽之间。"),
                (AgentAct(name="Think", params={"response": "三位都说完了，我来逐一总结他们对这个问题的看法。"}), "OK"),
                (AgentAct(name="Finish", params={"response": summary}), "Task Completed."),
            ],
        )


def build() -> Symposium:
    return Symposium(LLM())


if __name__ == "__main__":
    build()(TASK)
