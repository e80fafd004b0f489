"""A manager consults Confucius, Socrates and Aristotle, then sums up what they said."""

from zteam import LLM, AgentAct, BaseAgent, ManagerAgent

TASK = "先有鸡还是先有蛋？"


class Philosopher(BaseAgent):
    def __init__(self, name: str, known_for: str, llm: LLM) -> None:
        role = f"You are {name}, known for {known_for}. Give your own view in two sentences."
        super().__init__(name, role, llm, description=f"A philosopher known for {known_for}.")


class Symposium(ManagerAgent):
    def __init__(self, llm: LLM) -> None:
        members = [
            Philosopher("Confucius", "harmony, family and learning", llm),
            Philosopher("Socrates", "questioning what others take for granted", llm),
            Philosopher("Aristotle", "logic and the study of causes", llm),
        ]
        role = "Put the question to Confucius, Socrates and Aristotle, one by one. Then sum up what each of them said."
        super().__init__(llm, "manager", role, TeamAgents=members, ask_everyone=True)

        question = {"Task": "What is courage?"}
        summary = "Confucius ties courage to duty, Socrates to knowledge, and Aristotle to balance."
        self.prompt_gen.add_example(
            task="What is courage?",
            action_chain=[
                (AgentAct(name="Think", params={"response": "Nobody has spoken yet."}), "OK"),
                (AgentAct(name="Confucius", params=question), "It is doing your duty."),
                (AgentAct(name="Think", params={"response": "Socrates and Aristotle are left."}), "OK"),
                (AgentAct(name="Socrates", params=question), "It is knowing what to fear."),
                (AgentAct(name="Think", params={"response": "Aristotle is left."}), "OK"),
                (AgentAct(name="Aristotle", params=question), "It lies between fear and rashness."),
                (AgentAct(name="Think", params={"response": "All three have spoken."}), "OK"),
                (AgentAct(name="Finish", params={"response": summary}), "Task Completed."),
            ],
        )


def build() -> Symposium:
    return Symposium(LLM())


if __name__ == "__main__":
    build()(TASK)
