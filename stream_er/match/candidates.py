"""The few records that one record is worth comparing with, by the TF-IDF of their shared keys."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kernels import Array, inlined, prefetch, wide
from stream_er.match.index import MAX_KEYS, Index, record_keys
from stream_er.match.keytable import home, probe
from stream_er.match.layout import AS_LONG_TEXT, REPEAT, Corpus

_BALLOT_SLOTS = 2048
_PER_ENTITY = 2
_OWN_SHARE = 0.5  # a record of its own entity raises the bar for the others only so far
_LONG_TEXT_SHARE = 0.3


class Effort(NamedTuple):
    """The caps that keep one record's cost constant, however common its values are."""

    postings: int  # read for one record
    per_key: int
    candidates: int
    entities: float  # in the state
    least_share: float  # of the best candidate's votes, that another needs
    earlier_only: bool  # a new record need not look ahead: later ones will find it


class Ballot(NamedTuple):
    keys: Array
    places: Array  # of the keys to follow
    weights: Array
    cursors: Array
    slots: Array  # a hash set: record -> place in `found`, from 1
    found: Array
    votes: Array


def new_ballot() -> Ballot:
    keys, places, cursors = np.zeros((3, MAX_KEYS), np.int64)
    slots, found = np.zeros(_BALLOT_SLOTS, np.int32), np.zeros(_BALLOT_SLOTS // 2, np.int64)
    return Ballot(keys, places, np.zeros(MAX_KEYS), cursors, slots, found, np.zeros(len(found)))


def effort_for(entities: int, records: int, candidates: int, earlier_only: bool) -> Effort:
    """A small state can afford to read more of the index for each record."""
    postings = int(min(max(8e6 / (records + 1), 48), 600))
    least_share = 0.2 if records < 20_000 else 0.45
    return Effort(
        postings, max(postings // 8, 6), candidates, entities + 2.0, least_share, earlier_only
    )


@inlined
def _open_lists(corpus: Corpus, index: Index, number: int, effort: Effort, ballot: Ballot) -> int:
    """Sort the record's usable keys, rarest first, each with the posting to start from."""
    record, lists = corpus.records[number], 0
    count, followed = record_keys(corpus, index, record, ballot.keys), 0
    for i in range(count):  # most keys of a new record lead nowhere, and need no look-up
        ballot.places[followed] = i
        followed += index.postings[record.postings + i].previous != 0 if effort.earlier_only else 1
    for k in range(followed):
        prefetch(index.table, home(index.table, ballot.keys[ballot.places[k]]))
    for k in range(followed):
        i = ballot.places[k]
        entry = index.table[probe(index.table, ballot.keys[i])]
        start = index.postings[record.postings + i].previous if effort.earlier_only else entry.head
        # A mention's name is always followed, or the strays of one large entity would hide it.
        if start == 0 or (entry.count > 2 * effort.per_key and (i > 0 or not record.mention)):
            continue
        weight = math.log(1 + effort.entities / max(entry.count, 1))
        if i < record.keyed:
            token = corpus.tokens[record.tokens + i]
            if token.flags & REPEAT and corpus.comparators[token.attribute] == AS_LONG_TEXT:
                continue
            weight *= _LONG_TEXT_SHARE if corpus.comparators[token.attribute] == AS_LONG_TEXT else 1
        elif i == record.keyed:
            weight *= 3  # an identical record
        prefetch(index.postings, wide(start))
        place = lists
        while place > 0 and ballot.weights[place - 1] < weight:
            ballot.weights[place] = ballot.weights[place - 1]
            ballot.cursors[place] = ballot.cursors[place - 1]
            place -= 1
        ballot.weights[place], ballot.cursors[place] = weight, start
        lists += 1
    return lists


@inlined
def _vote(index: Index, number: int, lists: int, effort: Effort, ballot: Ballot) -> int:
    """Read the lists side by side, so that their cache misses overlap."""
    found = read = 0
    for _ in range(min(effort.per_key, effort.postings)):
        for k in range(lists):
            if ballot.cursors[k] == 0 or read >= effort.postings:
                continue
            posting = index.postings[ballot.cursors[k]]
            ballot.cursors[k] = posting.previous
            prefetch(index.postings, wide(posting.previous))
            if posting.record == number:
                continue
            read += 1
            slot = posting.record & (_BALLOT_SLOTS - 1)
            while ballot.slots[slot] and ballot.found[ballot.slots[slot] - 1] != posting.record:
                slot = (slot + 1) & (_BALLOT_SLOTS - 1)
            if ballot.slots[slot] == 0:
                ballot.found[found], ballot.votes[found] = posting.record, 0.0
                found += 1
                ballot.slots[slot] = found
            ballot.votes[ballot.slots[slot] - 1] += ballot.weights[k]
    for k in range(found):
        slot = ballot.found[k] & (_BALLOT_SLOTS - 1)
        while ballot.slots[slot]:
            ballot.slots[slot] = 0
            slot = (slot + 1) & (_BALLOT_SLOTS - 1)
    return found


@inlined
def find_candidates(
    corpus: Corpus, index: Index, nodes: Array, number: int, effort: Effort, ballot: Ballot
) -> int:
    """Leave the candidates at the start of `ballot.found`, best first, and return their number."""
    lists = _open_lists(corpus, index, number, effort, ballot)
    found, votes = ballot.found, ballot.votes
    total = _vote(index, number, lists, effort, ballot)
    kept, least = 0, 0.0
    while kept < min(total, effort.candidates):
        best, most, end = kept, -1.0, kept
        for k in range(kept, total):  # those with too few votes drop out on the way
            vote = votes[k]
            found[end], votes[end] = found[k], vote
            if vote > most:
                best, most = end, vote
            end += vote >= least
        total = end
        if most < least:
            break
        candidate, cluster, mates = found[best], nodes[found[best]].cluster, 0
        for k in range(kept):
            mates += nodes[found[k]].cluster == cluster
        if cluster >= 0 and mates < _PER_ENTITY:
            own = cluster == nodes[number].cluster
            least = max(least, effort.least_share * most * (_OWN_SHARE if own else 1.0))
            prefetch(corpus.records, candidate)
            found[best], votes[best], found[kept] = found[kept], votes[kept], candidate
            kept += 1
        else:
            total -= 1
            found[best], votes[best] = found[total], votes[total]
    return kept
