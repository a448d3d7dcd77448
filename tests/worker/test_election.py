"""The election alone."""

from rig.processes import until

from stream_er.worker import topics
from stream_er.worker.election import Election


def test_a_fenced_candidate_gives_up_its_seat_and_stands_again(stream):
    topics.create(stream.cluster, [topics.Wanted(stream.topics.owners, 1, {})])
    seats = [set(), set()]
    first, twin = (
        Election(stream.cluster, stream.topics.owners, "same", s.update, s.difference_update)
        for s in seats
    )

    def poll_until(elections, look):
        until(lambda: [election.poll() for election in elections] and look(), "the election")

    first.join()
    poll_until([first], lambda: seats[0])
    twin.join()
    poll_until([first, twin], lambda: seats == [set(), {0}] and first.joined)
    twin.leave()
    poll_until([first], lambda: seats[0])
    first.leave()
    assert seats == [set(), set()]
