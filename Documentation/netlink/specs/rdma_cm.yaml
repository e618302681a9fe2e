# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
#
# After a change, run "make netlink" and commit the files that it generates. Attributes and
# commands are numbered by their position, so add new ones at the end of their list.

name: rdma_cm
protocol: genetlink-legacy
uapi-header: rdma/rdma_cm_netlink.h

doc: |
  Administration of the RDMA connection manager. Every command applies to the
  caller's network namespace, and changes need CAP_NET_ADMIN there. A refused
  request changes nothing, and its extended ack says why and points at the
  attribute.

kernel-family:
  headers: [ rdma_cm/netlink/genl_ops.h ]

definitions:
  - type: const
    name: max-rules
    doc: The limit on RoCE rules, and that on proxy rules, in each network namespace.
    value: 1024
  - type: const
    name: max-failures
    doc: The number of distinct failures that a network namespace remembers.
    value: 128
  - type: enum
    name: roce-policy
    header: rdma/rdma_cm_options.h
    entries: [ none, default, by-route, v1, v2 ]
  - type: enum
    name: gid-type
    entries: [ infiniband, roce-v1, roce-v2-ipv4, roce-v2-ipv6 ]
  - type: flags
    name: roce-version
    entries: [ v1, v2 ]
  - type: enum
    name: decider
    entries: [ port, rule, id ]
  - type: enum
    name: transport
    value-start: 1
    entries: [ infiniband, roce, iwarp ]
  - type: enum
    name: step
    header: rdma/rdma_cm_options.h
    entries: [ none, bind, listen, address, route, connect, accept, connected, multicast ]

attribute-sets:
  - name: rdma_cm
    attributes:
      - name: device
        doc: The name of an RDMA device.
        type: string
        checks:
          max-len: 63
      - name: port
        type: u32
      - name: slot
        doc: The index of an entry in its port's GID table.
        type: u32
      - name: gid
        type: binary
        display-hint: ipv6
        checks:
          exact-len: 16
      - name: gid-type
        type: u32
        enum: gid-type
      - name: ifindex
        type: s32
        checks:
          min: 1
      - name: policy
        doc: How the RoCE version is chosen. The value none is not allowed.
        type: u32
        enum: roce-policy
        checks:
          min: 1
      - name: versions
        doc: The RoCE versions that the port supports.
        type: u32
        enum: roce-version
      - name: default-version
        doc: The port's default_roce_mode.
        type: u32
        enum: roce-version
      - name: prefix
        doc: An IP address of 4 or 16 bytes, with no bit set beyond prefix-len.
        type: binary
      - name: prefix-len
        type: u8
      - name: port-policy
        type: nest
        nested-attributes: port-policy
        multi-attr: true
      - name: rule
        type: nest
        nested-attributes: rule
        multi-attr: true
      - name: destination
        doc: The peer's IP address; 4 or 16 bytes.
        type: binary
      - name: source
        doc: A local address of the destination's family.
        type: binary
      - name: by-gateway
        type: flag
      - name: decider
        doc: Whether the policy came from the port, from a rule or from the id's option.
        type: u32
        enum: decider
      - name: reason
        doc: The stable name of a failure reason, as "rdmacm reasons" lists them.
        type: string
      - name: error
        doc: The errno that goes with the reason, positive.
        type: u32
      - name: via
        doc: The address of a proxy; 4 or 16 bytes.
        type: binary
      - name: proxy
        type: nest
        nested-attributes: proxy
        multi-attr: true
      - name: replace
        doc: If the prefix already has a rule, replace that rule instead of failing.
        type: flag
      - name: destination-port
        type: u32
      - name: mapped
        doc: The address that a port mapper gave for the destination; 4 or 16 bytes.
        type: binary
      - name: mapped-port
        type: u32
      - name: pad
        type: pad
      - name: id
        doc: An id's number in its namespace.
        type: u32
      - name: state
        doc: The name of the id's state, in capitals, as in ESTABLISHED.
        type: string
      - name: source-port
        type: u32
      - name: destination-gid
        doc: The peer's GID, for an AF_IB id. The local GID is in gid.
        type: binary
      - name: service-id
        doc: The service ID of an AF_IB id.
        type: u64
      - name: port-space
        doc: An enum rdma_ucm_port_space, or 1 for SDP.
        type: u32
      - name: transport
        type: u32
        enum: transport
      - name: version
        type: u32
        enum: roce-version
      - name: qp
        type: u32
      - name: owner
        doc: The name of the owning process, which can hold any byte, or of the owning module.
        type: string
      - name: kernel
        doc: The owner is a module.
        type: flag
      - name: pid
        doc: The owner's pid in the reader's pid namespace; only in dumps.
        type: u32
      - name: uid
        doc: The owner's uid in the reader's user namespace; only in dumps.
        type: u32
      - name: passive
        doc: The id was created for a connect request that a listener received.
        type: flag
      - name: datagram
        type: flag
      - name: age
        doc: Nanoseconds since the id was created, or began to connect.
        type: u64
      - name: retries
        doc: The number of messages that were retransmitted.
        type: u32
      - name: acknowledged
        doc: The peer has sent an MRA, so it has the message.
        type: flag
      - name: backlog
        type: u32
      - name: waiting
        doc: Connect requests that a userspace listener has not read yet.
        type: u32
      - name: step
        type: u32
        enum: step
      - name: remote
        doc: The cause appears to be the peer or the network, and not this host.
        type: flag
      - name: reject-code
        doc: The REJ's reason, or the SIDR status.
        type: u32
      - name: reject-info
        doc: The reject's additional information.
        type: binary
      - name: reject-has-data
        doc: The reject's private data was not all zero.
        type: flag
      - name: time
        doc: Nanoseconds since 1970.
        type: u64
      - name: count
        type: u64
      - name: message
        doc: The message type, such as req or dreq; on iWARP request, reply, refusal or close.
        type: string
      - name: sent
        doc: The message was sent, and not received.
        type: flag
      - name: repeat
        doc: The message is a retransmission if it was sent, or a duplicate if it was received.
        type: flag
      - name: bounds
        doc: The upper bound of each histogram bucket, in microseconds.
        type: binary
        sub-type: u32
      - name: counts
        doc: The count of each bucket, followed by the count of times above the last bound.
        type: binary
        sub-type: u64
      - name: sum
        doc: The sum of all set-up times in the histogram, in microseconds.
        type: u64
      - name: timeout
        doc: The default connect timeout in milliseconds, up to an hour; 0 for none.
        type: u32
      - name: route-time
        doc: Nanoseconds that the IP route lookup took.
        type: u64
      - name: device-time
        doc: Nanoseconds that finding the RDMA port took; absent if that step was not reached.
        type: u64
      - name: gid-time
        doc: Nanoseconds that choosing the GID entry took; absent if that step was not reached.
        type: u64
      - name: keepalive
        doc: The default keepalive period in milliseconds, from a second to an hour; 0 for none.
        type: u32
      - name: path-mtu
        doc: The MTU of the id's path in bytes, on InfiniBand and RoCE.
        type: u32
      - name: vrf
        doc: The ifindex of the VRF that the interface belongs to.
        type: u32
      - name: unused-vrf
        doc: |
          The ifindex of a VRF that a failed connect was probably meant for, but did not
          use. Its owner runs under "ip vrf exec", or that VRF has a route from an RDMA port.
        type: u32
      - name: silence
        doc: |
          For a message that got no answer, the milliseconds since the peer's host last
          answered any other; absent if none is known from the last ten minutes.
        type: u32
      - name: answered-meanwhile
        doc: That other answer came after the connect had begun.
        type: flag
      - name: firewall
        doc: 1 if the host's rules for TCP decide about connect requests too, or else 0.
        type: u32
  - name: proxy
    subset-of: rdma_cm
    attributes:
      - name: prefix
      - name: prefix-len
      - name: via
      - name: replace
  - name: port-policy
    subset-of: rdma_cm
    attributes:
      - name: device
      - name: port
      - name: policy
  - name: rule
    subset-of: rdma_cm
    attributes:
      - name: prefix
      - name: prefix-len
      - name: policy
      - name: replace

operations:
  list:
    - name: gid-get
      doc: List the GID entries, in the order in which lookups prefer them.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ device, port, slot, gid, gid-type, ifindex ]
    - name: port-get
      doc: List the RoCE ports.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ device, port, policy, versions, default-version ]
    - name: port-set
      doc: Set a RoCE port's policy. It cannot name a version that the port lacks.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ device, port, policy ]
    - name: rule-get
      doc: List the rules, IPv4 first and longest prefix first.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ prefix, prefix-len, policy ]
    - name: rule-add
      doc: Add a rule that gives a destination prefix its RoCE policy.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len, policy, replace ]
    - name: rule-del
      doc: Delete a rule.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len ]
    - name: policy-replace
      doc: Replace all port policies and all rules, in one step.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ port-policy, rule ]
    - name: route-get
      doc: |
        Say what a connection would use, without sending anything. In the request,
        policy stands for the id's option and ifindex is the interface or the VRF
        to route in. The reply has as much as was found; reason and error if the
        connection would fail; and no GID entry on iWARP.
      attribute-set: rdma_cm
      do:
        request:
          attributes: [ destination, source, ifindex, policy ]
        reply:
          attributes: [ destination, source, ifindex, by-gateway, device, port, slot, gid,
                        gid-type, policy, decider, prefix, prefix-len, reason, error, via,
                        route-time, device-time, gid-time, vrf ]
    - name: proxy-get
      doc: List the destinations whose CM messages go to a proxy, in the rules' order.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ prefix, prefix-len, via ]
    - name: proxy-add
      doc: Send the CM messages for a destination prefix to a proxy.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len, via, replace ]
    - name: proxy-del
      doc: Delete the proxy rule of a prefix.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len ]
    - name: proxy-replace
      doc: Replace all proxies, in one step.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ proxy ]
    - name: mapping-outcome
      doc: |
        An iWARP connect about which the port mapper was asked has ended; error
        is 0 if it succeeded. Sent in the initial network namespace, before the
        consumer is told. Joining the group needs CAP_NET_ADMIN.
      attribute-set: rdma_cm
      mcgrp: port-mapper
      event:
        attributes: [ destination, destination-port, mapped, mapped-port, error ]
    - name: id-get
      doc: List the ids that are no longer idle. Values that are zero or unknown are left out.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ id, state, source, gid, source-port, destination, destination-gid,
                        destination-port, service-id, port-space, ifindex, device, port,
                        transport, version, qp, retries, acknowledged, backlog, waiting,
                        owner, kernel, passive, datagram, path-mtu, vrf, pid, uid, age ]
    - name: failure-get
      doc: |
        List the latest 128 distinct failures, in no order, each with how often it has
        happened and the details of the last time.
      attribute-set: rdma_cm
      dump:
        reply: &failure-reply
          attributes: [ time, count, reason, step, remote, error, reject-code, reject-info,
                        reject-has-data, unused-vrf, silence, answered-meanwhile,
                        id, state, source, gid, source-port, destination, destination-gid,
                        destination-port, service-id, port-space, ifindex, device, port,
                        transport, version, qp, retries, acknowledged, backlog, waiting,
                        owner, kernel, passive, datagram, path-mtu, vrf, pid, uid ]
    - name: count-get
      doc: List every reason with its count.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ reason, count ]
    - name: setup-get
      doc: List the histograms of set-up times, one for each transport and side.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ transport, passive, bounds, counts, sum ]
    - name: timeout-get
      doc: Get the default connect timeout.
      attribute-set: rdma_cm
      do:
        reply:
          attributes: [ timeout ]
    - name: timeout-set
      doc: Set the default timeout of the connects and disconnects that begin afterwards.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ timeout ]
    - name: monitor-start
      doc: Turn on the namespace's notifications. Join the multicast group monitor first.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do: {}
    - name: state-ntf
      doc: |
        An id has a new state. Joining the group needs CAP_NET_ADMIN, and a member
        that has missed something gets ENOBUFS.
      attribute-set: rdma_cm
      mcgrp: monitor
      event:
        attributes: [ time, id, state, source, gid, source-port, destination, destination-gid,
                      destination-port, service-id, port-space, ifindex, device, port,
                      transport, version, qp, retries, acknowledged, backlog, waiting,
                      owner, kernel, passive, datagram, path-mtu, vrf ]
    - name: message-ntf
      doc: A message was sent or received. For a destroyed id, only its number is given.
      attribute-set: rdma_cm
      mcgrp: monitor
      event:
        attributes: [ time, message, sent, repeat,
                      id, state, source, gid, source-port, destination, destination-gid,
                      destination-port, service-id, port-space, ifindex, device, port,
                      transport, version, qp, retries, acknowledged, backlog, waiting,
                      owner, kernel, passive, datagram, path-mtu, vrf ]
    - name: failure-ntf
      doc: A failure has entered the list of failure-get.
      attribute-set: rdma_cm
      mcgrp: monitor
      event:
        attributes: [ time, reason, step, remote, error, reject-code, reject-info,
                      reject-has-data, unused-vrf, silence, answered-meanwhile,
                      id, state, source, gid, source-port, destination, destination-gid,
                      destination-port, service-id, port-space, ifindex, device, port,
                      transport, version, qp, retries, acknowledged, backlog, waiting,
                      owner, kernel, passive, datagram, path-mtu, vrf ]
    - name: unusable-get
      doc: |
        List the InfiniBand and RoCE ports that make no connections, because their QP 1
        could not be opened or is in the error state.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ device, port, reason, error ]
    - name: id-count-get
      doc: |
        Count the ids that id-get would list, by state, device and owner, without
        visiting them. Each thread that has created ids has its own replies, so add
        up those that have the same three names. No count is zero.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ state, device, owner, count ]
    - name: keepalive-get
      doc: Get the default keepalive period.
      attribute-set: rdma_cm
      do:
        reply:
          attributes: [ keepalive ]
    - name: keepalive-set
      doc: Set the default keepalive period, also for the connections that exist.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ keepalive ]
    - name: id-kill
      doc: |
        End an id's connection, or its connect. Its consumer gets the event soon after
        the reply. The errors are ENOENT if there is no such id, and ENOTCONN if it
        has nothing to end.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ id ]
    - name: end-get
      doc: As failure-get, but list how established connections have ended, failed or not.
      attribute-set: rdma_cm
      dump:
        reply: *failure-reply
    - name: firewall-get
      doc: Get whether the firewall applies to all services.
      attribute-set: rdma_cm
      do:
        reply:
          attributes: [ firewall ]
    - name: firewall-set
      doc: Set whether the firewall applies to all services, for the requests that come afterwards.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ firewall ]

mcast-groups:
  list:
    - name: port-mapper
    - name: monitor
