"""The default prompt's own words. Cassettes do not depend on them, but small models do: measure any change."""

from dataclasses import dataclass

from zteam.commons.text import is_chinese


@dataclass(frozen=True)
class Wording:
    team: str = "Your team. A member sees only the Task that you write, and its answer is your Observation:"
    member_task: str = "one simple question or request that this member can handle alone"
    whole_task: str = "the whole task, word for word"
    member_tools: str = " It can only use: {tools}."
    ask_everyone: str = "Each member must have had its call, one after another, before you use Finish."
    actions: str = "Your actions:"
    handoffs: str = "Your colleagues. If the task is for one of them, hand it over, and they will answer the user:"
    native_handoffs: str = (
        "If the task is for one of these colleagues, call them, and they will answer the user: {names}."
    )
    handed_over: str = "{name} has the conversation now."
    handed_back: str = "This task is not for me, so I hand it back."
    cannot_take_over: str = "{name} cannot take this task. Do something else, or answer."
    tools_found: str = "You can also use these actions:"
    no_tools_found: str = "No action matches. Try other words, or say that it cannot be done."
    answer: str = "your complete answer"
    two_lines: str = "Reply with exactly two lines:"
    one_line: str = "Reply with exactly one line:"
    to_step: str = "To take a step, reply with:"
    to_finish: str = "When the task is done, or cannot be done, reply with:"
    thought: str = "one short sentence on what you know and what is missing"
    step_thought: str = "what the task needs, which values you do not have yet, and which action shows them"
    any_action: str = "one of the calls above"
    plan_first: str = "Your first action is Plan."
    with_tools: str = (
        "Take one step at a time and wait for its Observation. Use only values from the task or an Observation, "
        "never from memory, and look up whatever is missing."
    )
    without_tools: str = (
        "Answer from what you know. Only the text inside Finish is passed on, so put your whole answer there."
    )
    native_team: str = "Call the members of your team as tools: {names}. A member sees only the Task that you write."
    native_tools: str = (
        "Use only values from the task or a tool's result, never from memory, and look up whatever is missing. "
        "If no tool can give the answer, say so."
    )
    native_answer: str = "A reply with no tool call is your final answer, so make it complete."
    native_finish: str = "Give your final answer by calling Finish."
    example: str = "An example from another task. Follow its form, but never reuse its values or its answer:"
    example_end: str = "End of the example."
    native_example_end: str = "End of the example. Each Action in it stands for a tool call, and Finish for the answer."
    history: str = "The conversation so far:"
    reminder: str = (
        "The task: {task}\n"
        "If you can now answer it, your action is Finish, with the answer. If not, take the next step."
    )
    own_part: str = "Do only your own part of it: "
    your_turn: str = "It is your turn, {name}. Speak only for yourself."
    next_call: str = "The next step is {name}."
    changes_made: str = "(The changes that it really made: {changes})"
    no_changes: str = "(It changed nothing.)"
    user_refused: str = "(The user did not confirm {0}, and said: {1})"
    user_answered: str = "(The user was asked: {0} They said: {1})"


ENGLISH = Wording()

# Under an English prompt a small model answers a Chinese task in English, whatever the rules say.
CHINESE = Wording(
    team="你的团队。成员只能看到你写的 Task，它的回答就是你的 Observation：",
    member_task="一个该成员能独立完成的简单问题或请求，用中文写",
    whole_task="完整的任务原文",
    member_tools=" 它只会使用：{tools}。",
    ask_everyone="回答之前，要逐个询问每一位成员。",
    actions="你可以使用的动作：",
    handoffs="你的同事。如果任务该由其中一位处理，就转交给它，由它回答用户：",
    native_handoffs="如果任务该由这些同事之一处理，就调用它，由它回答用户：{names}。",
    handed_over="对话已经转交给 {name}。",
    handed_back="这个任务不归我处理，交还给你。",
    cannot_take_over="{name} 不能接手这个任务。请换一种做法，或者回答。",
    tools_found="你还可以使用这些动作：",
    no_tools_found="没有找到合适的动作。请换几个词再找，或者说明做不到。",
    answer="你的完整回答",
    two_lines="每次回复只写两行：",
    one_line="每次回复只写一行：",
    to_step="做下一步时，这样回复：",
    to_finish="任务已经完成，或者无法完成时，这样回复：",
    thought="用一句中文写出已经知道什么、还缺什么",
    step_thought="用中文写出任务需要什么、还缺哪些值、哪个动作能查到",
    any_action="上面的一个调用",
    plan_first="你的第一个动作是 Plan。",
    with_tools=(
        "每次只做一步，然后等待 Observation。只能使用任务或 Observation 里的值，不要凭记忆，缺什么就去查。"
        "除非任务另有要求，请用中文回答。"
    ),
    without_tools=(
        "根据你自己的知识回答。只有 Finish 里的文字会被转达，所以要把完整的回答写在里面。"
        "除非任务另有要求，请用中文回答。"
    ),
    native_team="像调用工具一样调用你的团队成员：{names}。成员只能看到你写的 Task。",
    native_tools="只能使用任务或工具结果里的值，不要凭记忆，缺什么就去查。如果没有工具能给出答案，就如实说明。",
    native_answer="不调用工具的回复就是你的最终回答，所以要写完整。除非任务另有要求，请用中文回答。",
    native_finish="调用 Finish 给出最终回答。除非任务另有要求，请用中文回答。",
    example="下面是另一个任务的示例。只模仿格式，不要照搬其中的值或答案：",
    example_end="示例结束。",
    native_example_end="示例结束。其中每个 Action 代表一次工具调用，Finish 代表回答。",
    history="此前的对话：",
    reminder="任务：{task}\n如果现在能回答，你的动作就是 Finish，写出回答；否则做下一步。",
    own_part="只做你自己的部分：",
    your_turn="{name}，轮到你了。只代表你自己发言。",
    next_call="下一步用 {name}。",
    changes_made="（它实际做的更改：{changes}）",
    no_changes="（它没有做任何更改。）",
    user_refused="（用户没有确认 {0}，并且说：{1}）",
    user_answered="（问了用户：{0} 用户说：{1}）",
)


def wording_for(task: str) -> Wording:
    return CHINESE if is_chinese(task) else ENGLISH
