"""The faults. Each takes the stage and a seeded Random, and leaves the cluster whole."""

import signal

from support.campaign.proxy import Cut


def _recover(stage):
    stage.cluster.heal()
    stage.restore_leaders()


def cut_connections(stage, chance):
    for where in chance.sample(list(Cut) * 2, 2 * len(Cut)):
        stage.proxy.cut(stage.clients, where)


def lose_replies(stage, chance):
    """A leader goes on writing, but nobody hears of it until records have timed out."""
    with stage.losing_replies(stage.pick_leader(chance)):
        stage.wait_for_failures()


def kill_leader(stage, chance):
    """Its last replies are lost, so the next leader already holds what must be sent again."""
    node = stage.pick_leader(chance)
    with stage.losing_replies(node):
        stage.cluster.kill_broker(node)
    stage.cluster.launch_broker(node)
    stage.wait_for_progress()
    _recover(stage)


def pause_broker(stage, chance):
    """It wakes up with requests to serve, believing that it still leads."""
    node = stage.pick_leader(chance)
    stage.cluster.brokers[node].send(signal.SIGSTOP)
    stage.wait_until_deposed(node)
    stage.wait_for_progress()
    _recover(stage)


def restart_in_turn(stage, chance):
    for node in chance.sample(list(stage.cluster.brokers), 3):
        stage.cluster.kill_broker(node, signal.SIGTERM)
        stage.cluster.heal()
    stage.restore_leaders()


def add_partition(stage, _chance):
    stage.add_partition()


def _next_partition_count(stage, chance):
    """Records for a partition that is gone may wait out their timeout: too slow for one round."""
    return chance.choice([2, 3]) if len(stage.lives) > 2 else 2


def replace_topic(stage, chance):
    """Requests that were meant for the old topic reach the new one."""
    with stage.proxy.holding_requests():
        stage.read("remade")
        stage.delete("remade")
        stage.create("remade", _next_partition_count(stage, chance))


def delete_topic_for_a_while(stage, chance):
    with stage.proxy.holding_requests():
        stage.read("remade")
        stage.delete("remade")
    stage.wait_for_failures()
    stage.create("remade", _next_partition_count(stage, chance))


FAULTS = [
    cut_connections,
    lose_replies,
    kill_leader,
    pause_broker,
    restart_in_turn,
    add_partition,
    replace_topic,
    delete_topic_for_a_while,
]
