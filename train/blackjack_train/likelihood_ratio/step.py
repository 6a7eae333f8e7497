"""One step at each table: learn from what has just happened, and choose what to do next.

Say that a step takes the unseen cards from N to N', their measures from z to z', and has the
temporal-difference error `error`. Then the label for the slopes, as `as_removals` weights them, is

    score = (N - 1) * (z - z')
    label = error * score + (N - 1) / (N' - 1) * the next value's slopes

The score is how many of each value fell, less how many were due. So if hitting 16 goes well when a
five falls, hitting 16 is better when fives are plenty. That cards fall at random is all it assumes.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.players.learned.hand_table import (
    CELL,
    EXTRA,
    FIRST_CHARLIE_CELL,
    FIRST_PEEK_ROW,
    FIRST_PLAY_ROW,
    INSURANCE_CELL,
    KEYS,
    LEGAL,
    PLAY_CELLS,
    ROUND_ROW,
    ROUND_SQUARES,
    UPCARD_VALUES,
    ColumnOffsets,
    write_extra_rows,
    write_keys,
)
from blackjack_agents.players.learned.measures import (
    LAST,
    MEASURES,
    ShoeReader,
    ShoeView,
    read_shoe,
)
from blackjack_agents.players.learned.rows import NOT_ALLOWED, Row, best_of, write_values
from blackjack_env.kernel.codes import DECLINE, FIRST_BET, STAND, Action
from blackjack_env.kernel.compiler import fastmath_entry, inline_fastmath, unshared_entry
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.shoe import STEP, scramble
from blackjack_env.kernel.vectors import UNIT_VECTORS, Vector, filled, load, store
from blackjack_env.observation.side_bet_cards import CardReader
from blackjack_env.observation.tracker import Tally
from blackjack_env.support.array_types import Flags, Floats, Integers, Observations
from blackjack_train.likelihood_ratio.running_means import (
    FORGETTING,
    Shape,
    as_removals,
    controlled,
    update_control,
    update_row,
    update_slopes,
    value_and_gradient,
)
from blackjack_train.likelihood_ratio.side_bet import SideMemory, follow

NO_ROW = 0
PEEK_VISITS = 100.0
"""Each mean score to come starts at zero, as if from this many visits."""
WIDE_STEPS = 600_000
"""Exploration starts ten times wider, and narrows over this many steps."""
SAMPLED_SHARE = 1 / 16
"""Of the shoes that are bet on, this share are kept to price the bets by."""
MOST_AWAITING = 12
"""So many of a round's choices teach the mean squares."""

STEPS_LEARNED, SHOES_SAMPLED = 0, 1
"""The places in `Learned.counts`."""
TIMES, SUM = 0, 1
"""The last axis of `Learned.squares`."""
_DROPPED_BITS = np.uint64(11)

# What has happened in a round so far, as bits.
_OFFERED_SURRENDER, _OFFERED_INSURANCE, _INSURED, _PLAYED, _FIRST_SPOT_DONE = 1, 2, 4, 8, 16


class Decision(Protocol):
    """A decision whose outcome is awaited."""

    row: int  # of the action taken, or NO_ROW if there is nothing to learn
    peek_row: int  # NO_ROW before the peek
    stands_alone: bool  # the payout is this decision's own, with no insurance or split hands
    key: Annotated[NDArray[np.uint32], KEYS]
    shoe: ShoeView


class Deal(Protocol):
    """The step from a bet to the first decision, and what has come of it so far."""

    bet: Decision
    score: Annotated[Floats, MEASURES]
    later_errors: float


class Memory(Protocol):
    """What the learner keeps for one table. Checkpoints hold its bytes, so new fields go last."""

    last: Decision
    so_far: int
    action: int  # the next one: a play, or FIRST_BET for the smallest bet
    tally: Tally
    deal: Deal
    random: np.uint64  # the state of its own generator, for exploring
    awaiting: int  # how many of the round's choices await the square of its payout
    choices: Annotated[
        NDArray[np.uint32], MOST_AWAITING, 2
    ]  # each one's place in squares, and play
    side: SideMemory


class Scratch(Protocol):
    """Room to work in, shared by all the tables."""

    now: Decision
    values: Annotated[Floats, FIRST_BET]
    score: Annotated[Floats, MEASURES]
    slope_errors: Annotated[Floats, MEASURES]


class Learned(NamedTuple):
    """All that training writes."""

    rows: Records[Row]
    squares: Floats
    """By situation and action, as in `new_squares`: the TIMES met, and the SUM of payout**2."""
    shoes: Floats
    """The thinness and measures of some shoes that were bet on. The newest replace the oldest."""
    counts: Integers
    side_sums: Floats


class Plan(NamedTuple):
    """All that is fixed for a run."""

    offsets: ColumnOffsets
    reader: ShoeReader
    sees_every_value: bool
    play: Shape
    round: Shape
    shared: Shape
    allows_for_peek: bool
    uses_control: bool
    has_other_spots: bool
    exploration: float
    side_cards: CardReader


@unshared_entry
def step_tables(
    plan: Plan,
    learned: Learned,
    memories: Sequence[Memory],
    scratches: Sequence[Scratch],
    which: Integers,
    observations: Observations,
    rewards: Floats,
    side_payouts: Floats,
    round_over: Flags,
    starts: bool,
) -> None:
    """`step_table` at the tables `which`. The next four arguments have an entry for each."""
    for at in range(len(which)):
        memory, seen = memories[which[at]], observations[at]
        outcome = rewards[at], side_payouts[at], round_over[at]
        step_table(plan, learned, memory, scratches[0], seen, *outcome, starts)


@inline_fastmath
def step_table(
    plan: Plan,
    learned: Learned,
    memory: Memory,
    scratch: Scratch,
    observation: Observations,
    reward: float,
    side_payout: float,
    round_over: bool,
    starts: bool,
) -> None:
    """Learn from a step, unless an episode `starts`. Then choose an action.

    The reward is the main bet's, in bets. The side bet's payout is in stakes.
    """
    if plan.side_cards.offer:
        memory.side.is_made &= not starts
        side = plan.side_cards, learned.side_sums, memory.side
        if follow(*side, observation, side_payout, round_over):
            memory.action = Action.INSURE.value
            memory.side.is_made &= observation[plan.offsets.legal + Action.INSURE.value] > 0
            return
    now, last, rows = scratch.now, memory.last, learned.rows
    read_shoe(observation, plan.reader, memory.tally, now.shoe)
    if starts:
        last.row, memory.awaiting = NO_ROW, 0
    if round_over or starts:
        memory.so_far = 0
    place = write_keys(observation, plan.offsets, now.key)
    learns = _read_decision(observation, plan, memory, now)
    memory.action = best = _best_action(now, rows, scratch.values)
    if not (learns or round_over or starts):
        return

    if last.row != NO_ROW and last.shoe.is_known and now.shoe.is_known:
        error = _learn(last, reward, round_over, plan, rows, scratch)
        if plan.has_other_spots:
            _credit_the_deal(memory, error, round_over, plan, rows, scratch)
    _learn_squares(learned.squares, memory, place, reward, round_over)

    memory.random += STEP
    draw = float(scramble(memory.random) >> _DROPPED_BITS) * 2.0**-53
    if best != FIRST_BET:
        still_wide = max(1 - learned.counts[STEPS_LEARNED] / WIDE_STEPS, 0.0)
        width = plan.exploration * (1 + 9 * still_wide)
        memory.action = draw_near_ties(scratch.values, best, width, draw)
        now.row += memory.action - best
        _note_the_play(memory, place, learns)
    elif draw < SAMPLED_SHARE and now.shoe.is_known:
        kept = learned.shoes[learned.counts[SHOES_SAMPLED] % len(learned.shoes)]
        kept[0] = now.shoe.thinness
        store(kept, 1, load(now.shoe.measures, 0))
        learned.counts[SHOES_SAMPLED] += 1
    _copy(now, last)
    if not learns:
        last.row = NO_ROW


@inline_fastmath
def _note_the_play(memory: Memory, place: int, learns: bool) -> None:
    """An insured round teaches only the mean square of insuring."""
    if learns and not memory.so_far & _INSURED and memory.awaiting < MOST_AWAITING:
        memory.choices[memory.awaiting, 0] = place
        memory.choices[memory.awaiting, 1] = memory.action
        memory.awaiting += 1
    memory.so_far |= _INSURED * (memory.action == Action.INSURE)
    memory.so_far |= _FIRST_SPOT_DONE * (memory.action == Action.SURRENDER)


@inline_fastmath
def _learn_squares(squares: Floats, memory: Memory, place: int, reward: float, over: bool) -> None:
    """Each choice's label is the square of the round's payout.

    The round's own label is the mean square of the best first play, which exploring does not swell.
    """
    if memory.last.row == ROUND_ROW:
        label = reward * reward
        if not over:
            of_the_best = squares[place, memory.action]
            label = of_the_best[SUM] / max(of_the_best[TIMES], 1.0)
        squares[ROUND_SQUARES, 0, TIMES] += 1
        squares[ROUND_SQUARES, 0, SUM] += label
    if over:
        for at in range(memory.awaiting):
            of_the_choice = squares[memory.choices[at, 0], memory.choices[at, 1]]
            of_the_choice[TIMES] += 1
            of_the_choice[SUM] += reward * reward
        memory.awaiting = 0


@inline_fastmath
def _read_decision(observation: Observations, plan: Plan, memory: Memory, now: Decision) -> bool:
    """Complete the key, and say whether to learn from this decision.

    With several spots, only the first teaches. The others are played as well as is known, and what
    they win is noise.
    """
    legal, cell, before = now.key[LEGAL], now.key[CELL], memory.so_far
    now.peek_row, now.stands_alone = NO_ROW, True
    if not legal:
        return True
    if legal == STAND:  # the play environment shows a round with nothing to decide
        return False
    if legal & DECLINE:
        offer = _OFFERED_INSURANCE if cell == INSURANCE_CELL else _OFFERED_SURRENDER
        memory.so_far |= offer
        return not before & (offer | _FIRST_SPOT_DONE)

    splits = int(observation[plan.offsets.splits] / plan.offsets.splits_scale)
    is_opening = not splits and observation[plan.offsets.cards] <= 2 * plan.offsets.cards_scale
    memory.so_far |= _PLAYED | (_FIRST_SPOT_DONE if is_opening and before & _PLAYED else 0)
    upcard = (cell if cell < PLAY_CELLS else cell - FIRST_CHARLIE_CELL) % UPCARD_VALUES
    now.peek_row = FIRST_PEEK_ROW + upcard
    insured = before & _INSURED > 0
    write_extra_rows(observation, plan.offsets, upcard, insured, splits, now.key)
    now.stands_alone = not (insured or splits)
    return not memory.so_far & _FIRST_SPOT_DONE


@inline_fastmath
def _best_action(now: Decision, rows: Sequence[Row], values: Floats) -> int:
    """Also write the value of each legal play, and make `now.row` the best one's."""
    if not now.key[LEGAL]:
        now.row = ROUND_ROW
        return FIRST_BET
    write_values(rows, now.key, now.shoe, values)
    best = best_of(values)
    now.row = FIRST_PLAY_ROW + now.key[CELL] * FIRST_BET + best
    return best


@fastmath_entry
def draw_near_ties(values: Floats, best: int, width: float, draw: float) -> int:
    """A legal play, each with the weight 1 / (1 + (how far it is behind the best / width)**2).

    `draw` is uniform from 0 to 1.
    """
    sum_of_all = 0.0
    for action in range(FIRST_BET):
        sum_of_all += _weight(values[action], values[best], width)
    chosen, passed = best, 0.0
    for action in range(FIRST_BET):
        weight = _weight(values[action], values[best], width)
        if (weight > 0) & (passed <= draw * sum_of_all):
            chosen = action
        passed += weight
    return chosen


@inline_fastmath
def _weight(value: float, best: float, width: float) -> float:
    """In proportion to the chance of a play with this value."""
    return (value > NOT_ALLOWED) / (width * width + (best - value) * (best - value))


@inline_fastmath
def _learn(
    last: Decision, reward: float, over: bool, plan: Plan, rows: Sequence[Row], scratch: Scratch
) -> float:
    """Update the `last` decision's rows, by the reward and the next decision. Returns the error."""
    now, score, slope_errors = scratch.now, filled(0.0), filled(0.0)
    value, slopes = _value_and_slopes(last, plan, rows)
    next_value, next_slopes = (0.0, filled(0.0)) if over else _value_and_slopes(now, plan, rows)
    error = reward + next_value - value

    before, after = last.shoe.unseen, now.shoe.unseen
    if 2 <= after <= before:  # if a shuffle has hidden what fell, only the level learns
        moved = load(last.shoe.measures, 0) - load(now.shoe.measures, 0)
        moved = moved + (last.shoe.rounding - now.shoe.rounding) * load(UNIT_VECTORS[LAST], 0)
        score, thinning = (before - 1) * moved, (before - 1) / (after - 1)
        if plan.allows_for_peek:
            next_row = NO_ROW if over else now.peek_row
            score = _allowing_for_peek(last.peek_row, next_row, thinning, rows, score)
        slope_errors = error * score + thinning * next_slopes - slopes
        if plan.uses_control:
            error = controlled(rows[last.row], error, score)
            if last.stands_alone:
                update_control(rows[last.row], error, score, before - after)
    store(scratch.score, 0, score)
    store(scratch.slope_errors, 0, slope_errors)

    # If both a play's row and a shared row learned from one error, each would be slow to shed the
    # other's early mistakes. So a hand with more at stake teaches only the rows that plays share.
    # A hand with a free stake never stands alone, and has to teach both.
    if last.stands_alone or _is_free(last, plan):
        shape = plan.round if last.row == ROUND_ROW else plan.play
        if not over:
            rows[last.row].bootstraps = 1
        update_row(rows[last.row], shape, last.shoe, error, scratch.slope_errors)
    for column in range(EXTRA, KEYS):
        if last.key[column] == NO_ROW:
            break
        rows[last.key[column]].bootstraps = 1
        update_row(rows[last.key[column]], plan.shared, last.shoe, error, scratch.slope_errors)
    return error


@inline_fastmath
def _is_free(decision: Decision, plan: Plan) -> bool:
    place = int(decision.key[CELL]) - plan.offsets.first_special_cell
    return bool(plan.offsets.free) and 0 <= place < PLAY_CELLS


@inline_fastmath
def _credit_the_deal(
    memory: Memory, error: float, over: bool, plan: Plan, rows: Sequence[Row], scratch: Scratch
) -> None:
    """The first spot's row knows nothing of what the other spots were dealt.

    So the worth of those cards shows only in the round's later errors. Their sum, times the deal's
    score, is the part of the round's label that the deal's own step could not see.
    """
    deal = memory.deal
    if memory.last.row == ROUND_ROW:
        _copy(memory.last, deal.bet)
        store(deal.score, 0, load(scratch.score, 0))
        deal.later_errors = 0
    else:
        deal.later_errors += error
    if over:
        store(scratch.slope_errors, 0, deal.later_errors * load(deal.score, 0))
        update_slopes(rows[ROUND_ROW], plan.round, deal.bet.shoe, scratch.slope_errors)
        store(deal.score, 0, filled(0.0))


@inline_fastmath
def _value_and_slopes(decision: Decision, plan: Plan, rows: Sequence[Row]) -> tuple[float, Vector]:
    """Sum a decision's own row and those of what else is at stake."""
    if decision.row == ROUND_ROW:
        value, slopes = value_and_gradient(rows[ROUND_ROW], MEASURES, decision.shoe)
    else:
        value, slopes = value_and_gradient(rows[decision.row], 1, decision.shoe)
    for column in range(EXTRA, KEYS):
        if decision.key[column] == NO_ROW:
            break
        more, its_slopes = value_and_gradient(rows[decision.key[column]], 1, decision.shoe)
        value, slopes = value + more, slopes + its_slopes
    if plan.sees_every_value:
        slopes = as_removals(slopes, decision.shoe, plan.reader.deck)
    return value, slopes


@inline_fastmath
def _allowing_for_peek(
    last_row: int, next_row: int, thinning: float, rows: Sequence[Row], score: Vector
) -> Vector:
    """Play goes on only if the peek found nothing, which is news of a card that has yet to fall.

    That news belongs to the step in which play begins, and not to the one that turns the hole card
    up. So each upcard learns the mean score still to come, and a step's score gains the change.
    """
    if next_row != NO_ROW:
        score = score + thinning * load(rows[next_row].slopes, 0)
    if last_row != NO_ROW:
        to_come, mean = rows[last_row], load(rows[last_row].slopes, 0)
        to_come.visits += 1
        score = score - mean
        store(to_come.slopes, 0, mean + FORGETTING / (to_come.visits + PEEK_VISITS) * score)
    return score


@inline_fastmath
def _copy(source: Decision, copy: Decision) -> None:
    copy.row, copy.peek_row, copy.stands_alone = source.row, source.peek_row, source.stands_alone
    for column in range(KEYS):
        copy.key[column] = source.key[column]
    shoe = source.shoe
    copy.shoe.unseen, copy.shoe.thinness = shoe.unseen, shoe.thinness
    copy.shoe.rounding, copy.shoe.is_known = shoe.rounding, shoe.is_known
    store(copy.shoe.measures, 0, load(shoe.measures, 0))
