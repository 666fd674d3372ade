#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "record/control.h"
#include "support/test.h"

struct control_client {
	struct control control;
	int commands;
	int acks;
};

static void connect_by_pipes(struct control_client *client)
{
	int commands[2], acks[2];
	char channel[64];

	assert_int_equal(pipe(commands), 0);
	assert_int_equal(pipe(acks), 0);
	snprintf(channel, sizeof(channel), "fd:%d,%d", commands[0], acks[1]);
	assert_ok(control_open(&client->control, channel));
	close(commands[0]);
	close(acks[1]);
	client->commands = commands[1];
	client->acks = acks[0];
}

static void disconnect(struct control_client *client)
{
	control_deinit(&client->control);
	cleanup_close(&client->commands);
	cleanup_close(&client->acks);
}

#define SEND(client, text) \
	assert_int_equal(write((client)->commands, text, sizeof(text) - 1), sizeof(text) - 1)

static void expect_command(struct control *control, enum control_verb verb, const char *argument)
{
	struct control_command command;

	assert_true(control_next(control, &command));
	assert_int_equal(command.verb, verb);
	assert_string_equal(command.argument ?: "(none)", argument ?: "(none)");
}

static void expect_silence(struct control *control)
{
	assert_false(control_next(control, &(struct control_command){ 0 }));
}

TEST(commands_end_as_clients_end_them)
{
	CLEANUP(disconnect) struct control_client client;

	connect_by_pipes(&client);
	expect_silence(&client.control);
	SEND(&client, "enable\n\0disable  cpu-clock \r\nping\0enabled\nevlist -v");
	expect_command(&client.control, CONTROL_ENABLE, NULL);
	expect_command(&client.control, CONTROL_DISABLE, "cpu-clock");
	expect_command(&client.control, CONTROL_PING, NULL);
	expect_command(&client.control, CONTROL_UNKNOWN, NULL);
	expect_command(&client.control, CONTROL_EVLIST, "-v");
	SEND(&client, "\nst");
	expect_silence(&client.control);
	SEND(&client, "op");
	close(take_fd(&client.commands));
	expect_command(&client.control, CONTROL_STOP, NULL);
	assert_int_equal(client.control.fd, -1);
	expect_silence(&client.control);
}

TEST(a_line_that_is_too_long_is_one_unknown_command)
{
	CLEANUP(disconnect) struct control_client client;

	connect_by_pipes(&client);
	SEND(&client, "enable ");
	for (int i = 0; i < CONTROL_LINE_MAX; i++)
		SEND(&client, "x");
	SEND(&client, "\nping\n");
	expect_command(&client.control, CONTROL_UNKNOWN, NULL);
	expect_command(&client.control, CONTROL_PING, NULL);
}

TEST(acknowledgements_that_nobody_reads_never_block)
{
	CLEANUP(disconnect) struct control_client client;
	char bytes[10];

	connect_by_pipes(&client);
	for (int i = 0; i < 20000; i++)
		control_acknowledge(&client.control);
	assert_int_equal(read(client.acks, bytes, sizeof(bytes)), sizeof(bytes));
	assert_memory_equal(bytes, "ack\n\0ack\n", sizeof(bytes));
}

TEST(a_fifo_outlives_its_writers)
{
	CLEANUP(control_deinit) struct control control = NO_CONTROL;
	char channel[4200];

	assert_int_equal(mkfifo(test_path("ctl"), 0600), 0);
	snprintf(channel, sizeof(channel), "fifo:%s", test_path("ctl"));
	assert_ok(control_open(&control, channel));
	for (int i = 0; i < 2; i++) {
		struct control_client client = { .commands = open(test_path("ctl"), O_WRONLY) };

		SEND(&client, "ping\n");
		close(client.commands);
		expect_command(&control, CONTROL_PING, NULL);
		expect_silence(&control);
	}
	control_deinit(&control);
	snprintf(channel, sizeof(channel), "fifo:%s", test_file("plain", "stop\n", 5));
	assert_fails(control_open(&control, channel), ERROR_ARGUMENT, "not a named pipe");
}
