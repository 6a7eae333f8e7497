"""Grades a small language model from Hugging Face by the exact regret of its answers."""

import argparse

from transformers import pipeline

from blackjack_agents import grade

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or a folder")
parser.add_argument("--questions", type=int, default=200, help="up to 1000")
parser.add_argument("--answers", default="answers.jsonl", help="a stopped run goes on from here")
options = parser.parse_args()

generate = pipeline("text-generation", options.model, dtype="float32")


def answer(prompt: str) -> str:
    """So small a model would only talk about the rules, so its reply is begun for it."""
    opening = "I will bet" if "Choose your bet" in prompt else "I choose to"
    chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": opening}]
    [reply] = generate(chat, max_new_tokens=4, do_sample=False)
    return str(reply["generated_text"][-1]["content"])


print(grade(answer, options.answers, name=options.model, questions=options.questions))
