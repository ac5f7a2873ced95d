"""The relay that every transport shares: a message in, actions out."""

from gcf_proxy.relay.actions import Action, Stray, ToClient, ToServer, Work
from gcf_proxy.relay.router import Relay

__all__ = ["Action", "Relay", "Stray", "ToClient", "ToServer", "Work"]
