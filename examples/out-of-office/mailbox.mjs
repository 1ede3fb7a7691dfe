// A mock mailbox. Its tools are plain functions over two arrays.
export function createMailbox() {
  const inbox = [
    { id: 'm1', from: 'billing@example.com', subject: 'Invoice 1042', unread: true },
    { id: 'm2', from: 'newsletter@example.com', subject: 'This week in shipping', unread: false },
    { id: 'm3', from: 'support@example.com', subject: 'Your ticket', unread: true },
  ];
  const sent = [];

  const tools = {
    list_unread_mail: () => inbox.filter(({ unread }) => unread),
    // The long form tells a model what a tool is for and what it takes.
    send_mail: {
      description: 'Send a mail.',
      inputSchema: {
        type: 'object',
        properties: { to: { type: 'string' }, subject: { type: 'string' }, body: { type: 'string' } },
        required: ['to', 'subject', 'body'],
      },
      run(mail) {
        sent.push(mail);
        return `Sent to ${mail.to}.`;
      },
    },
  };
  return { sent, tools };
}
