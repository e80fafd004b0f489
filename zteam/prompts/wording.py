"""The default prompt's own words. Cassettes do not depend on them, but small models do: measure any change."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    team: str = "Your team. A member sees only the Task that you write, and its answer is your Observation:"
    member_task: str = "one simple question or request that this member can handle alone"
    whole_task: str = "the whole task, word for word"
    member_tools: str = " It can only use: {tools}."
    ask_everyone: str = "Each member must have had its call, one after another, before you use Finish."
    unasked: str = "Do not answer yet. You have still to ask: {names}. Your next action is {call}"
    actions: str = "Your actions:"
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
    copied: str = "(The answer of an example.)"
    history: str = "The conversation so far:"
    reminder: str = (
        "The task: {task}\n"
        "If you can now answer it, your action is Finish, with the answer. If not, take the next step."
    )
    own_part: str = "Do only your own part of it: "
    your_turn: str = "It is your turn, {name}. Speak only for yourself."
    next_call: str = "The next step is {name}."
    unseen: str = (
        "{values} is not in the task or in any result. Do not guess: first use an action that shows the right value. "
        "If none does, say that you need it."
    )
    only_asked: str = (
        "{name} was not run: the task only asks for information, so change nothing. "
        "Use an action that only reads, or answer."
    )
    already_made: str = "{name} was not run again: that is already done, and gave: {result}. Go on, or answer."
    maybe_made: str = "{name} was not run again: it may have had its effect, though it gave: {result}. Check first."
    from_nowhere: str = (
        "{name} has not run yet. {values} is not in the task or in any result. "
        "If it is a guess, first look up the right value. If you are sure of it, make the same call again."
    )
    leaked: str = "{name} was not run: {values} comes from the example. Use values from this task."
    look_first: str = "You have not looked anything up. If the task needs facts, get them first, with: {names}."
    try_again: str = "Do not give up after one error. See what exists, with {names}, and try another way."
    none_found: str = "(The list is empty: there are none that match.)"
    look_elsewhere: str = "One empty result proves little. If another action could find it, try that first."
    one_keyword: str = "A search for one short keyword may find more."
    without_filters: str = "The optional values may hide something, so I look once without them."
    not_made: str = "Nothing has been changed yet. Make the change that the task asks for, or say that it was not made."
    sum_up: str = (
        "No more steps can be taken. Answer the task briefly, from these results alone. "
        "If they do not hold the answer, or if what it asks for was not done, say so plainly."
    )
    untried: str = "You have not tried these yet:"
    changes_made: str = "(The changes that it really made: {changes})"
    no_changes: str = "(It changed nothing.)"


ENGLISH = Wording()

# Under an English prompt a small model answers a Chinese task in English, whatever the rules say.
CHINESE = Wording(
    team="你的团队。成员只能看到你写的 Task，它的回答就是你的 Observation：",
    member_task="一个该成员能独立完成的简单问题或请求，用中文写",
    whole_task="完整的任务原文",
    member_tools=" 它只会使用：{tools}。",
    ask_everyone="回答之前，要逐个询问每一位成员。",
    unasked="先不要回答。你还没有问：{names}。下一个动作是 {call}",
    actions="你可以使用的动作：",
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
    copied="（示例里的答案。）",
    history="此前的对话：",
    reminder="任务：{task}\n如果现在能回答，你的动作就是 Finish，写出回答；否则做下一步。",
    own_part="只做你自己的部分：",
    your_turn="{name}，轮到你了。只代表你自己发言。",
    next_call="下一步用 {name}。",
    unseen="任务和之前的结果里都没有 {values}。不要猜，先用别的动作查到正确的值；查不到就说明你需要它。",
    only_asked="没有执行 {name}：任务只是询问，不要做任何更改。请用只读的动作，或者直接回答。",
    already_made="没有再次执行 {name}：这件事已经做完，结果是：{result}。请做下一步，或者回答。",
    maybe_made="没有再次执行 {name}：上次的结果是 {result}，但它可能已经生效。请先核实。",
    from_nowhere="{name} 还没有执行。任务和之前的结果里都没有 {values}。是猜的就先查出正确的值；确定的话就再调用一次。",
    leaked="没有执行 {name}：{values} 是示例里的值。请用这个任务里的值。",
    look_first="你还没有查过任何东西。如果任务需要事实，先用这些动作去查：{names}。",
    try_again="不要出一次错就放弃。先用 {names} 看看有什么，再换个办法试试。",
    none_found="（列表为空：没有符合条件的。）",
    look_elsewhere="一次没查到，还不能下结论。如果别的动作可能查到，先试一试。",
    one_keyword="只用一个简短的关键词，可能查到更多。",
    without_filters="可选参数可能挡住了一些结果，我不带它们再查一次。",
    not_made="目前还没有做任何更改。请做任务要求的更改，或者说明没有做成。",
    sum_up="不能再做任何步骤了。只根据这些结果，用中文简短地回答任务。如果其中没有答案，或者要求的事没有做成，就如实说明。",
    untried="这些还没有试过：",
    changes_made="（它实际做的更改：{changes}）",
    no_changes="（它没有做任何更改。）",
)

# Such wide ranges are slow to compile, so that waits until they are needed.
_HAN = "[\u4e00-\u9fff]"
_JAPANESE_OR_KOREAN = "[\u3040-\u30ff\uac00-\ud7af]"
_LATIN_WORD = re.compile("[A-Za-z]+")


def is_chinese(task: str) -> bool:
    sample = task[:1000]
    if sample.isascii() or re.search(_JAPANESE_OR_KOREAN, sample):
        return False
    return len(re.findall(_HAN, sample)) > len(_LATIN_WORD.findall(sample))


def wording_for(task: str) -> Wording:
    return CHINESE if is_chinese(task) else ENGLISH
