package dev.furrow.broker.service;

import dev.furrow.broker.dispatch.Leader;
import dev.furrow.broker.replica.Membership;
import dev.furrow.v1.BrokerStatus;

/** What the services need of the broker around them. */
public interface Gate {
    /** The current leader, or an {@link dev.furrow.api.ApiException} that says why this broker cannot serve. */
    Leader leader();

    /** It throws as {@link #leader} does if the broker has stopped serving. */
    Membership membership();

    BrokerStatus status();
}
